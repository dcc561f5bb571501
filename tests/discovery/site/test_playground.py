"""The playground in a browser."""

from playwright.sync_api import expect

from support.browser import assert_accessible_in_both_themes


def test_the_editor_runs_programs_and_shows_result_logs_and_calls(visit):
    with visit("/-/playground") as page:
        editor = page.locator(".editor")
        run, code = editor.get_by_role("button", name="Run"), editor.get_by_label("Program")

        def panel(title):
            return editor.locator(f'[data-panel="{title}"] code')

        run.click()
        expect(panel("Logs")).to_contain_text("Read ")
        expect(panel("Tool calls")).to_contain_text("search: ok")
        assert_accessible_in_both_themes(page)

        editor.get_by_label("Language").select_option("Python")
        run.click()
        expect(panel("Logs")).to_contain_text("pages match")

        code.fill('print("before")\n1 / 0')
        code.press("Control+Enter")
        expect(editor.locator(".status")).to_contain_text("ExecuteError")
        expect(panel("Logs")).to_have_text("before")


def test_forms_take_typed_input_approvals_and_a_key(visit):
    with visit("/-/playground#try-signal", expected_error="status of 401") as page:
        form = page.locator("#try-signal")
        form.get_by_label("flashes").fill('[{"colour": "red", "seconds": 2}]')
        form.get_by_label("repeat").select_option("true")
        form.get_by_role("button", name="Call").click()
        expect(form.locator(".outcome code")).to_have_text('"red:2…"')

        form = page.locator("#try-douse")
        form.locator("summary").click()
        form.get_by_label("number").fill("3")
        form.get_by_role("button", name="Call").click()
        expect(form.locator(".status")).to_have_text("Approval needed Put out lamp 3?")
        form.get_by_role("button", name="Approve").click()
        expect(form.locator(".outcome code")).to_have_text('"Lamp 3 is out."')

        form = page.locator("#try-logbook")
        for key, note, forms in [
            ("wrong", "not valid", 0),
            ("the-keepers-own-key", "Using your key", 1),
        ]:
            page.get_by_placeholder("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator(".key").get_by_role("status")).to_contain_text(note)
            expect(form).to_have_count(forms)
        form.locator("summary").click()
        form.get_by_role("button", name="Call").click()
        expect(form.locator(".outcome code")).to_have_text('"All well."')


def use_key(page, key, note):
    page.get_by_placeholder("API key").fill(key)
    page.keyboard.press("Enter")
    expect(page.locator(".key").get_by_role("status")).to_contain_text(note)


def test_a_program_outlasts_a_key_a_language_and_a_reload_and_its_fault_is_marked(visit):
    program = "\n".join([*(f"n{n} = {n}" for n in range(9)), "1 / 0", "n1"])
    with visit("/-/playground#try-douse") as page:
        editor = page.locator(".editor")
        code, number = editor.get_by_label("Program"), page.get_by_label("number")
        number.fill("3")
        code.fill(program)
        use_key(page, "the-keepers-own-key", "Using your key")
        editor.get_by_label("Language").select_option("Python")
        assert (code.input_value(), number.input_value()) == (program, "3")
        assert "the-keepers-own-key" not in page.evaluate(
            "JSON.stringify([sessionStorage, localStorage])"
        )

        page.reload()
        expect(code).to_have_value(program)
        code.press("Control+Enter")
        expect(editor.locator(".status")).to_contain_text("Line 10: ZeroDivisionError")
        expect(editor.locator(".lines > div")).to_have_text([str(n) for n in range(1, 12)])
        expect(editor.locator(".at-fault")).to_have_text("10")
        assert_accessible_in_both_themes(page)
        code.press("Enter")
        expect(editor.locator(".at-fault")).to_have_count(0)


def test_a_key_reaches_the_settings_and_the_types_and_a_wrong_one_changes_nothing(visit):
    with visit("/-/playground#try-logbook", expected_error="status of 401") as page:
        expect(page.locator(".filter")).to_contain_text("logbook is not listed")
        settings = page.locator(".connecting .tabs").first
        expect(settings).not_to_contain_text("Authorization")

        use_key(page, "the-keepers-own-key", "Using your key")
        use_key(page, "wrong", "That key is not valid. Your earlier key is still in use.")
        use_key(page, "kéeper€", "a key is plain ASCII")
        expect(settings).to_contain_text('--header "Authorization: Bearer $FANLIGHT_API_KEY"')
        expect(settings).to_contain_text("Bearer ${API_KEY}")
        with page.expect_popup() as opened:
            page.get_by_role("link", name="tools.d.ts").click()
        expect(opened.value.locator("body")).to_contain_text("logbook(")

        use_key(page, "", "Using no key")
        expect(page.locator("#try-logbook")).to_have_count(0)
        expect(settings).not_to_contain_text("Authorization")


def test_a_private_capability_s_row_and_form_are_for_key_holders_alone(site):
    rows, key = "/-/playground/capabilities", {"authorization": "Bearer the-keepers-own-key"}
    assert ["logbook" in site.get(rows, headers=h).text for h in (key, {})] == [True, False]
    assert [site.get(f"{rows}/logbook", headers=h).status_code for h in (key, {})] == [200, 404]

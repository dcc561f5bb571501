"""The playground in a browser."""

from playwright.sync_api import expect

from support.browser import assert_accessible


def test_the_editor_runs_programs_and_shows_result_logs_and_calls(visit):
    with visit("/-/playground") as page:
        editor = page.locator(".editor")
        run, code = editor.get_by_role("button", name="Run"), editor.get_by_label("Program")

        def panel(title):
            return editor.locator(f'[data-panel="{title}"] code')

        run.click()
        expect(panel("Logs")).to_contain_text("Read ")
        expect(panel("Tool calls")).to_contain_text("search: ok")
        assert_accessible(page)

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
        assert_accessible(page)
        form.get_by_role("button", name="Approve").click()
        expect(form.locator(".outcome code")).to_have_text('"Lamp 3 is out."')

        form = page.locator("#try-logbook")
        for key, note, forms in [("wrong", "not valid", 0), ("keeper", "Using your key", 1)]:
            page.get_by_placeholder("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator(".key").get_by_role("status")).to_contain_text(note)
            expect(form).to_have_count(forms)
        form.locator("summary").click()
        form.get_by_role("button", name="Call").click()
        expect(form.locator(".outcome code")).to_have_text('"All well."')

"""Questions as people write them: with stories, pasted output, gaps and follow-ups."""

import pytest

from fanlight.content.search.questions import read_message, subject_after

pytestmark = pytest.mark.usefixtures("retriever")

FILES = {
    "cache.md": "# Cache\n\nTo clear the cache, run `tool cache clean`. The cache holds builds.",
    "proxy.md": "# Proxy\n\nSet the proxy in a variable.\n\n## Windows\n\nUse `setx` for it.",
    "install.md": "# Install\n\nInstall with the script.\n\n## Windows\n\nGet the Windows setup.",
    "teams.md": "# Teams\n\nA team has a manager, a laptop budget and a morning meeting.",
    "deploy.md": "# Deploy\n\nDeploy a build to a server.\n\nOn `LockError`, remove the lock file.",
} | {f"part{n}.md": f"# Part {n}\n\nItem{n} is described with words{n}." for n in range(200)}


@pytest.fixture
async def ask(serve):
    call = await serve(FILES)
    return lambda question, **more: call("ask", question=question, **more)


@pytest.mark.parametrize(
    ("message", "parts"),
    [
        ("Hi all! We moved. How do I log in? Thanks!", ["We moved.", "?How do I log in?"]),
        ("I'm Ana from Initech, how do I log in", ["I'm Ana from Initech", "?how do I log in"]),
        ("$ tool run\nKeyError: 'a'\nwhy?", ["$ tool run", "?KeyError: 'a'", "?why?"]),
        ('Traceback (most recent\n  File "a.py", line 1\nOSError: full', ["?OSError: full"]),
        ("clear cache", ["?clear cache"]),
        ("Hello, World!", ["?Hello, World!"]),
        ("add a thank you page", ["?add a thank you page"]),
        ("thank you page redirect", ["?thank you page redirect"]),
        ("how do I log in, thanks in advance", ["?how do I log in"]),
    ],
)
def test_the_question_is_found_in_a_message(message, parts):
    assert ["?" * (part.role == "question") + part.text for part in read_message(message)] == parts


@pytest.mark.parametrize(
    "message",
    [
        "Good morning! My manager gave the team a laptop. How do I clear the cache?",
        "Hi, I'm Priya from Zentrix, how do I clear the cache? Thanks, Priya",
        "How do I clear the cache on my Lenovo Thinkpad?",
        "how do I clear the cache for our client Bellweather",
    ],
)
async def test_a_story_and_personal_words_do_not_hide_the_question(ask, message):
    asked = await ask(message)
    assert (asked["found"], asked["missing"]) == (True, [])
    assert asked["sources"][0]["routePath"] == "/cache"


async def test_a_pasted_error_is_the_question_when_nothing_is_asked(ask):
    asked = await ask('$ tool sync\n  File "/home/ana/proxy/cache.py", line 3\nLockError: busy')
    assert asked["sources"][0]["routePath"] == "/deploy"


async def test_a_word_that_no_page_holds_is_named_before_the_quotes(ask):
    asked = await ask("How do I clear the cache of builds on Jenkins?")
    assert (asked["found"], asked["missing"]) == (True, ["Jenkins"])
    assert asked["answer"].startswith("No page mentions “Jenkins”. These are the nearest")
    assert "tool cache clean" in asked["answer"]


async def test_an_answer_that_has_only_half_of_a_short_question_is_weak(ask):
    sure, doubtful = await ask("How do I clear the cache?"), await ask("How do I deploy a laptop?")
    assert (sure["weak"], sure["answer"][:3]) == (False, "[1]")
    assert (doubtful["found"], doubtful["weak"]) == (True, True)
    assert doubtful["answer"].startswith("These are the nearest passages, and may not answer")


async def test_a_declined_question_names_its_missing_words(ask):
    asked = await ask("Is there a Terraform provider?")
    assert (asked["found"], asked["missing"][0], asked["sources"]) == (False, "Terraform", [])
    assert "No page mentions “Terraform”" in asked["answer"]


async def test_a_typo_is_corrected_but_a_name_is_not(ask):
    assert (await ask("how do I clear the cahce?"))["missing"] == []
    assert (await ask("how do I deploy to Cachr?"))["missing"] == ["Cachr"]


async def test_a_follow_up_takes_its_subject_from_the_earlier_question(ask):
    for previous, route in (("how do I set a proxy?", "/proxy"), ("how to install?", "/install")):
        source = (await ask("and on Windows?", previous=previous))["sources"][0]
        assert (source["routePath"], source["section"]["anchor"]) == (route, "windows")


async def test_a_new_subject_is_not_answered_with_the_earlier_one(ask):
    previous = "how do I set the proxy in a variable?"
    asked = await ask("how do I deploy a build to a server?", previous=previous)
    assert asked["sources"][0]["routePath"] == "/deploy"
    assert not (await ask("Is there a Terraform provider?", previous=previous))["found"]


async def test_a_follow_up_whose_own_words_are_not_matched_is_doubtful(ask):
    previous = "how do I set a proxy?"
    asked = [await ask(q, previous=previous) for q in ("and on Windows?", "and on a big Sunday?")]
    assert [(answer["found"], answer["weak"]) for answer in asked] == [(True, False), (True, True)]


def test_a_chain_of_follow_ups_keeps_its_subject_until_a_new_one_comes():
    chain = subject_after(subject_after("", "set a proxy"), "and on Windows?")
    assert chain == "set a proxy\nand on Windows?"
    assert subject_after(chain, "and on Windows?") == chain
    assert subject_after(chain, "deploy builds to servers") == "deploy builds to servers"

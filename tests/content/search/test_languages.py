import pytest

pytestmark = pytest.mark.usefixtures("retriever")

TRANSLATED = {
    "boil.md": "# Boiling\n\nSet `boilTemp` to the heat that you want for the water in it.",
    "de/boil.md": "# Kochen\n\nMit `boilTemp` wird die Hitze für das Wasser und den Tee gewählt.",
    "ru/boil.md": "# Кипячение\n\nПараметр `boilTemp` задаёт температуру, промойте кислотой.",
    "it/backups.md": "# Backups\n\nThe IT desk keeps a copy of all that is on your laptop.",
}


@pytest.mark.parametrize(
    ("query", "language", "route"),
    [
        ("boilTemp", None, "/boil"),
        ("wie wird boilTemp gewählt", None, "/de/boil"),
        ("boilTemp температура", None, "/ru/boil"),
        ("boilTemp", "DE", "/de/boil"),
        ("the heat of the water", "ru", "/ru/boil"),
        ("boilTemp", "ja", "/boil"),
        ("кислота", None, "/ru/boil"),
        ("Wassers", None, "/de/boil"),
    ],
)
async def test_translations_are_one_match_in_the_querys_language(serve, query, language, route):
    found = await (await serve(TRANSLATED))("search", query=query, language=language)
    assert ([match["routePath"] for match in found["matches"]], found["total"]) == ([route], 1)


def test_a_folder_is_a_language_only_if_its_pages_bear_that_out(load):
    assert {page.source_path: page.language for page in load(TRANSLATED).snapshot.pages} == {
        "boil.md": "en",
        "de/boil.md": "de",
        "it/backups.md": "en",
        "ru/boil.md": "ru",
    }


@pytest.mark.parametrize("version", ["v1.0", "1.0", "version 1"])
def test_a_query_may_name_a_version_in_any_usual_way(served, options_for, version):
    files = {f"v{n}.0/lid.md": "# Lid\n\nOpen the lid." for n in (1, 2)}
    assert served(options_for(files)).search(f"open the lid in {version}") == ["v1.0/lid.md"]

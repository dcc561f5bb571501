from fanlight.content.formats.markdown.structure import character_offsets


def test_each_byte_leads_to_its_character():
    text = "aé日😀" * 128
    convert = character_offsets(text)
    expected = [n for n, character in enumerate(text) for _ in character.encode()]
    assert [*map(convert, range(len(expected) + 1))] == [*expected, len(text)]

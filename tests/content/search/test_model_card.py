import json

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.content.search.embeddings.model_card import Card, read_card

POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"


def card(files):
    texts = {name: f if isinstance(f, str) else json.dumps(f) for name, f in files.items()}
    return read_card("some/model", lambda name: texts.get(name, ""))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, Card()),
        (
            {POOLING: {"pooling_mode_cls_token": True, "pooling_mode_max_tokens": False}},
            Card("cls"),
        ),
        ({POOLING: {"pooling_mode": "lasttoken", "include_prompt": True}}, Card("lasttoken")),
        ({"README.md": "extractor(texts, { pooling: 'cls' })"}, Card("cls")),
        ({"sentence_bert_config.json": {"max_seq_length": 128}}, Card(max_tokens=128)),
        ({PROMPTS: {"prompts": {"query": "Q: ", "document": "D: "}}}, Card(None, "Q: ", "D: ")),
        ({"README.md": 'Start with "query: " or "passage: ".'}, Card(None, "query: ", "passage: ")),
    ],
)
def test_the_card_says_how_the_model_is_used(files, expected):
    assert card(files) == expected


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"modules.json": [{"type": "models.Dense", "path": "2_Dense"}]}, "Dense layer"),
        ({"modules.json": [{"type": "models.Pooling", "path": "p"}]}, "pooling settings"),
        ({"modules.json": {"type": 1}}, "card cannot be read"),
        ({POOLING: {"pooling_mode_weightedmean_tokens": True}}, "pools by weightedmean"),
        ({POOLING: "{"}, "card cannot be read"),
        ({"config.json": {"architectures": ["BertForSequenceClassification"]}}, "does not embed"),
        ({"README.md": "Each query must open with a task instruction."}, "asks for a prefix"),
    ],
)
def test_a_model_that_would_give_wrong_vectors_is_refused(files, reason):
    with pytest.raises(SetupError, match=f"some/model cannot be used for search: .*{reason}"):
        card(files)

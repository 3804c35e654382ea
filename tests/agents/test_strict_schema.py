import pytest

from remit.agents.strict_schema import strict
from remit.rules.replies import BuilderReply, GateReply, LeadReply


def nodes(schema):
    yield schema
    below = [*schema.get("$defs", {}).values(), *schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for each in below + ([schema["items"]] if "items" in schema else []):
        yield from nodes(each)


@pytest.mark.parametrize("reply", [LeadReply, BuilderReply, GateReply])
def test_every_node_is_strict(reply):
    original = reply.model_json_schema()
    schema = strict(original)
    assert schema["properties"].keys() == original["properties"].keys()
    for node in nodes(schema):
        assert "default" not in node
        assert "$ref" not in node or len(node) == 1
        if node.get("type") == "object":
            assert node["required"] == list(node["properties"]) and node["additionalProperties"] is False


def test_only_optional_fields_become_nullable():
    claim = strict(GateReply.model_json_schema())["$defs"]["Claim"]["properties"]
    assert claim["title"] == {"type": "string", "minLength": 1}
    assert claim["line"] == {"anyOf": [{"type": "integer"}, {"type": "null"}]}
    assert claim["harm"]["anyOf"] == [{"type": "string"}, {"type": "null"}] and claim["harm"]["description"]

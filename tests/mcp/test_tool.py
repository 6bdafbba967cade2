from ssh_guard.mcp.reply import Reply
from ssh_guard.mcp.tool import Call, Tool


def test_a_parameter_may_be_named_like_a_method_of_a_mapping():
    received = []

    def press(call: Call, keys: list[str], items: int = 3) -> Reply:
        received.append((keys, items))
        return Reply.failure("failed", "there is no keyboard")

    Tool(press, changes=True)(Call(None, None), {"keys": ["Enter"]})
    assert received == [(["Enter"], 3)]

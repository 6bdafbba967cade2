"""A mock model on loopback: it makes the scripted tool calls one by one, and keeps their results."""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

# Claude Code starts its MCP servers beside the first turn, and the mock is quicker than they are.
_NOT_YET_THERE = "No such tool available: mcp__"
_MOST_TRIES = 60


class AnthropicMessages:
    """A model API. Another needs the same three methods."""

    def results(self, request):
        blocks = [
            block for turn in request["messages"] if isinstance(turn["content"], list) for block in turn["content"]
        ]
        return {block["tool_use_id"]: str(block["content"]) for block in blocks if block["type"] == "tool_result"}

    def call(self, call_id, tool, arguments):
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": {}}
        return self._turn(block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use")

    def finish(self):
        return self._turn({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}, "end_turn")

    def _turn(self, block, delta, stop_reason):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": "msg_mock", "type": "message", "role": "assistant", "model": "mock", "content": []}
        events = {
            "message_start": {"message": message | {"usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": stop_reason}, "usage": usage},
            "message_stop": {},
        }
        return _named_events(events)


class OpenAiResponses:
    def results(self, request):
        outputs = [item for item in request["input"] if item.get("type", "").endswith("_call_output")]
        return {item["call_id"]: str(item["output"]) for item in outputs}

    def call(self, call_id, tool, arguments):
        """Text for `arguments` makes it a free-form tool. `tool` may be "namespace.name"."""
        if isinstance(arguments, str):
            return self._turn({"type": "custom_tool_call", "call_id": call_id, "name": tool, "input": arguments})
        namespace, _, name = tool.rpartition(".")
        item = {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
        return self._turn(item | ({"namespace": namespace} if namespace else {}))

    def finish(self):
        return self._turn({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "."}]})

    def _turn(self, item):
        response = {"response": {"id": "resp_mock"}}
        done = {"response.output_item.done": {"item": item}}
        return _named_events({"response.created": response, **done, "response.completed": response})


class OpenAiChat:
    def results(self, request):
        return {turn["tool_call_id"]: str(turn["content"]) for turn in request["messages"] if turn["role"] == "tool"}

    def call(self, call_id, tool, arguments):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        calls = [{"index": 0, "id": call_id, "type": "function", "function": function}]
        return self._turn({"role": "assistant", "tool_calls": calls}, "tool_calls")

    def finish(self):
        return self._turn({"role": "assistant", "content": "Done."}, "stop")

    def _turn(self, delta, reason):
        choices = [{"delta": delta, "finish_reason": None}, {"delta": {}, "finish_reason": reason}]
        chunk = {"id": "chat_mock", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
        chunks = [json.dumps(chunk | {"choices": [{"index": 0} | choice]}) for choice in choices]
        return "".join(f"data: {data}\n\n" for data in [*chunks, "[DONE]"])


class GeminiContent:
    def results(self, request):
        parts = [part for turn in request["contents"] for part in turn["parts"]]
        answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
        return {answer["id"][answer["id"].index("toolu_") :]: str(answer["response"]) for answer in answers}

    def call(self, call_id, tool, arguments):
        return self._turn({"functionCall": {"id": call_id, "name": tool, "args": arguments}})

    def finish(self):
        return self._turn({"text": "Done."})

    def _turn(self, part):
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return f"data: {json.dumps({'candidates': [candidate]})}\n\n"


def _named_events(events):
    return "".join(f"event: {name}\ndata: {json.dumps({'type': name} | body)}\n\n" for name, body in events.items())


@contextmanager
def mock_model(api, calls, log=None):
    """Yield the URL, and a dict that fills with each call's result, in order. `log` gets the latest turn's request."""
    pending = {f"toolu_mock{index:04}": call for index, call in enumerate(calls)}
    results, tries = {}, dict.fromkeys(pending, 0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answers = api.results(request)
            for call_id in pending:
                answer = answers.get(f"{call_id}{tries[call_id] or ''}")
                if answer and _NOT_YET_THERE in answer and tries[call_id] < _MOST_TRIES:
                    tries[call_id] += 1
                    time.sleep(0.5)
                elif answer is not None:
                    results[call_id] = answer
            if log and request.get("tools"):
                log.write_text(json.dumps(request, ensure_ascii=False))
            call_id = next((call_id for call_id in pending if call_id not in results), None)
            if call_id and request.get("tools"):
                body = api.call(f"{call_id}{tries[call_id] or ''}", *pending[call_id]).encode()
            else:
                body = api.finish().encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *message):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", results
        server.shutdown()

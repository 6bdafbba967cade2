"""A seeded log of a busy service. One entry in a hundred is an error, and a third of those have a stack trace."""

import random
import uuid
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 1, tzinfo=UTC)
PATHS = ["/api/orders/{n}", "/api/users/{n}/cart", "/health", "/api/search?q=item{n}", "/api/payments/{id}"]
ORDINARY = [
    "INFO  [http-{t}] c.shop.web.Access - request_id={id} GET {path} status=200 took={ms}ms bytes={n}",
    "INFO  [http-{t}] c.shop.web.Access - request_id={id} POST {path} status=201 took={ms}ms user={n}",
    "DEBUG [pool-{t}] c.shop.db.Pool - connection {t} returned after {ms}ms, 12 idle, 8 in use",
    "INFO  [worker-{t}] c.shop.jobs.Mailer - sent receipt for order {n} to customer {id}",
    "DEBUG [http-{t}] c.shop.cache.Redis - hit for session:{id} ttl={ms}",
]
WARNINGS = [
    "WARN  [http-{t}] c.shop.db.Query - slow query took {ms}ms: SELECT * FROM orders WHERE id = {n}",
    "WARN  [worker-{t}] c.shop.jobs.Retry - attempt 1 failed for job {id}, trying again in {ms}ms",
]
ERRORS = [
    "ERROR [http-{t}] c.shop.pay.Gateway - request_id={id} charge {n} declined by upstream after {ms}ms",
    "ERROR [pool-{t}] c.shop.db.Pool - no connection to 10.0.{t}.7:5432 within {ms}ms",
    "ERROR [http-{t}] c.shop.web.Access - request_id={id} GET {path} status=503 took={ms}ms",
    "ERROR [worker-{t}] c.shop.jobs.Export - could not write /var/exports/{id}.csv: disk quota exceeded",
]
JAVA = "\n".join(
    [
        "java.lang.IllegalStateException: order {n} is in no state to be paid",
        *(
            f"\tat com.shop.orders.Stage{letter}.apply(Stage{letter}.java:{ord(letter)})"
            for letter in "ABCDEFGHIJKLMNOP"
        ),
        "Caused by: java.sql.SQLTransientConnectionException: timed out after {ms}ms",
        *(f"\tat com.shop.db.Layer{letter}.borrow(Layer{letter}.java:{ord(letter)})" for letter in "ABCDEF"),
        "\t... 16 more",
    ]
)
PYTHON = """Traceback (most recent call last):
  File "/srv/shop/cart.py", line 41, in load
    return carts[key]
           ~~~~~^^^^^
KeyError: '{id}'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/srv/shop/views.py", line 88, in checkout
    cart = load(key)
shop.cart.NoSuchCart: cart {n} is gone"""
GO = """panic: runtime error: index out of range [{t}] with length 3

goroutine {n} [running]:
main.(*Stock).Take(0xc000{n}, {{0x4b2f{t}, 0x3}})
\t/src/stock.go:27 +0x1d
created by net/http.(*Server).Serve in goroutine 1
\t/usr/local/go/src/net/http/server.go:3285 +0x4b4
exit status 2"""
NODE = """/srv/web/price.js:12
    throw new TypeError(message);
    ^

TypeError: price {n} is not a number
    at total (/srv/web/price.js:12:11)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5) {{
  code: 'BAD_PRICE'
}}

Node.js v22.1.0"""
TRACES = {"java": JAVA, "python": PYTHON, "go": GO, "node": NODE}
FAILURES = [f"ERROR [http-{{t}}] c.shop.web.Handler - request_id={{id}} unhandled\n{trace}" for trace in (JAVA, PYTHON)]


def fill(template, chance):
    values = {"t": chance.randrange(1, 64), "n": chance.randrange(10**6), "ms": chance.randrange(1, 5000)}
    values["id"] = uuid.UUID(int=chance.getrandbits(128))
    return template.format(path=chance.choice(PATHS).format(**values), **values)


def entries(count, *, seed=0, errors=0.01, step=0.013):
    """Pairs of a time and a text."""
    chance = random.Random(seed)
    for index in range(count):
        roll = chance.random() / errors
        kinds = FAILURES if roll < 1 / 3 else ERRORS if roll < 1 else WARNINGS if roll < 3 else ORDINARY
        yield START + timedelta(seconds=index * step), fill(chance.choice(kinds), chance)

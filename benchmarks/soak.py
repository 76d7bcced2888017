"""Memory over 2,000 drawn pages of mixed shapes, each read by OCR, observed and rendered."""

import random
from concurrent.futures import ThreadPoolExecutor

from benchmarks.timing import resident_mb
from tests.support.pages import NOTE, draw, saved
from tests.support.servers import RedisServer, Server


def run(_):
    with RedisServer() as redis, Server(workers=2, redis_url=redis.url) as server:

        def use(number):
            choose = random.Random(number)
            size = choose.choice([(1700, 2200), (2200, 1700), (800, 5000), *[(900, 300), (700, 600), (1500, 250)] * 6])
            lines = [(f"Order {number} " + "item " * choose.randrange(6), 60, 100), *NOTE[1:3]]
            page = draw(lines, [side + choose.randrange(200) for side in size])
            assert server.post("/render", server.upload(saved(page, "JPEG")), "What is the invoice number?").is_success

        for start in range(0, 2000, 250):
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(use, range(start, start + 250)))
            yield f"memory of the whole service after {start + 250} pages", f"{resident_mb(server):.0f} MB", ""

"""Texts of many kinds, and their real token counts."""

import base64
import json
import random
import string
import uuid
from functools import cache

import bpe_openai

from tests.support.data import ROOT, archive, shared

SENTENCES = {
    "english": "The nightly export stopped after the third retry, because the warehouse "
    "refused new connections. Nobody was paged, and customers saw yesterday's totals.",
    "german": "Die nächtliche Datenübertragung wurde nach dem dritten Versuch abgebrochen, "
    "weil das Lagerverwaltungssystem keine neuen Verbindungen mehr zuließ.",
    "spanish": "La exportación nocturna se detuvo tras el tercer intento, porque el almacén "
    "rechazaba las conexiones nuevas. Nadie recibió el aviso.",
    "russian": "Ночная выгрузка остановилась после третьей попытки, потому что хранилище "
    "отклоняло новые подключения.",
    "chinese": "由于数据仓库拒绝了新的连接、夜间导出任务在第三次重试后停止。没有人收到告警、"
    "客户看到的仍然是昨天的汇总金额。",
    "traditional chinese": "由於資料倉儲拒絕了新的連線、夜間匯出作業在第三次重試後停止。"
    "沒有人收到警報、客戶看到的仍然是昨天的總額。",
    "japanese": "倉庫が新しい接続を拒否したため、夜間のエクスポートは三回目の再試行で停止しました。"
    "担当者への通知はなく、顧客には昨日の合計が表示されていました。",
    "korean": "창고가 새 연결을 거부했기 때문에 야간 내보내기가 세 번째 재시도 후에 중단되었습니다. "
    "아무도 알림을 받지 못했고 고객은 어제의 합계를 보았습니다.",
    "emoji": "Shipped 🚀🎉 thanks 👍🏽 all ✅ ❌ ⚠️ 🧪🐛",
}


@cache
def _encoding():
    return bpe_openai.get_encoding("o200k_base")


def real_tokens(text):
    # The encoder refuses very long input. A seam adds a token at most.
    pieces = (text[start : start + 100_000] for start in range(0, len(text), 100_000))
    return sum(
        len(_encoding().encode(piece, disallowed_special=())) for piece in pieces
    )


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def written_texts(seed=1):
    """Made here, so they need no outside data."""
    rng = random.Random(seed)

    def drawn(alphabet, length=2000):
        return "".join(rng.choices(alphabet, k=length))

    def between(first, last):
        return drawn([chr(point) for point in range(first, last)], 500)

    def log_line(number):
        took, worker = rng.randrange(900), rng.randbytes(4).hex()
        return (
            f"2026-03-01T02:{number % 60:02}:07.{took:03}Z INFO [{worker}] rows={took}"
        )

    prose = " ".join(SENTENCES.values()).encode()
    sources = sorted((ROOT / "compiler/toolc/openapi").glob("*.py"))
    code = [text for path in sources if len(text := path.read_text("utf-8")) > 1000]
    return {kind: [sentence * 5] for kind, sentence in SENTENCES.items()} | {
        "base64": [
            base64.b64encode(content).decode()
            for content in (rng.randbytes(3000), prose, *(c.encode() for c in code[:5]))
        ],
        "hashes and uuids": [
            rng.randbytes(1000).hex(),
            rng.randbytes(1000).hex().upper(),
            compact([str(uuid.UUID(bytes=rng.randbytes(16))) for _ in range(50)]),
        ],
        "random letters": [
            drawn(string.ascii_lowercase),
            drawn(string.ascii_uppercase),
            drawn(string.ascii_letters + string.digits),
        ],
        "random cjk": [between(0x4E00, 0x9FFF), between(0xAC00, 0xD7A3)],
        "numbers": [
            compact([rng.random() for _ in range(200)]),
            compact([[rng.randrange(10**n) for n in range(1, 8)] for _ in range(99)]),
            drawn(string.digits),
        ],
        "tables": [
            compact([[n, f"Row number {n}"] for n in range(300)]),
            compact([[n, "ann", ["bug"], None, True] for n in range(300)]),
            compact([[[n], {"a": [n]}] for n in range(300)]),
            compact([{"id": n, "tags": ["a", "b"]} for n in range(300)]),
            compact([["a", "b", "c"]] * 300),
        ],
        "logs": ["\n".join(map(log_line, range(200)))],
        "code": code,
        "code in json": [compact({"content": text}) for text in code],
    }


def recorded_texts():
    responses = archive("data/responses.tar.xz") / "responses"
    bodies = [
        json.loads(path.read_bytes()) for path in sorted(responses.glob("github/*"))
    ]
    tmdb = json.loads((responses / "tmdb/examples.json").read_bytes())
    slack = json.loads((responses / "slack/examples.json").read_bytes())
    stripe = json.loads((responses / "stripe/fixtures3.json").read_bytes())["resources"]
    tasks = json.loads(shared("gitea/tasks.json").read_bytes())["tasks"]
    texts = {
        "github json": [compact(body) for body in bodies],
        "indented json": [json.dumps(body, indent=2) for body in bodies],
        "tmdb json": [compact(body) for body in tmdb.values()],
        "slack json": [compact(body) for body in slack.values()],
        "stripe json": [compact(body) for body in stripe.values()],
        "gitea json": [call["result_text"] for it in tasks for call in it["calls"]],
        "markdown": [it.read_text("utf-8") for it in sorted(shared("").glob("*.md"))],
    }
    return {kind: [it for it in all_ if len(it) > 400] for kind, all_ in texts.items()}

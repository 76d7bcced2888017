"""The baseline for /observe: a JSON route that does nothing."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Query(BaseModel):
    document: str
    question: str


@app.post("/observe")
async def observe(query: Query) -> dict[str, bool]:
    return {"ok": True}

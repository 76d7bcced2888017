"""Small random changes to bytes and to JSON values."""

import copy
import json

ODD_VALUES = [
    None, True, False, 0, -1, 1, 2, 2**31, 2**64, 10**400, 0.5, 1e-300, 1e308, float("nan"), float("inf"), [], {}, [[]],
    [None], [{}], "", " ", "\0", "\ud800", "\ufffd", "☑", "🙏", "\u202e", "a" * 300, "9" * 1900, "- " * 900, "\n", "..",
    "/", "data:", "data:;base64,", "data:image/png;base64,=", "data:application/pdf;base64,JVBERi0x", "JVBERi",
]  # fmt: skip
ODD_BYTES = [
    b"\\",
    b'"',
    b'\\"',
    b"\\\\",
    b"\\u",
    b"[" * 2000,
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\r",
    b"\n",
    b"\0" * 8,
]


def mutated_bytes(data, random):
    for _ in range(random.randint(1, 3)):
        at, source = (random.randrange(len(data) + 1) for _ in range(2))
        inserted = random.choice([b"", random.randbytes(1), random.choice(ODD_BYTES), data[source : source + 30]])
        data = data[:at] + inserted + data[at + random.choice([0, 1, len(inserted), 30, len(data)]) :]
    return data


def mutated_value(value, random):
    """A copy in which a few values are replaced, removed, repeated, wrapped or moved."""
    root = [copy.deepcopy(value)]
    for _ in range(random.randint(1, 4)):
        places = list(_places(root))
        (parent, key), (other_parent, other_key) = random.choice(places), random.choice(places)
        other, odd = copy.deepcopy(other_parent[other_key]), copy.deepcopy(random.choice(ODD_VALUES))
        change = random.choice(["odd", "odd", "other", "wrap", "remove", "add"])
        if change in ("remove", "add") and parent is root:
            continue
        if change == "remove":
            del parent[key]
        elif change == "add" and isinstance(parent, list):
            parent.insert(key, copy.deepcopy(parent[key]))
        elif change == "add":
            parent[str(other_key)] = random.choice([other, odd])
        else:
            parent[key] = {"odd": odd, "other": other, "wrap": [parent[key]]}[change]
    return root[0]


def mutated_json(value, random):
    """Mostly well-formed, so that it gets past the JSON parser."""
    data = json.dumps(mutated_value(value, random)).encode()
    return mutated_bytes(data, random) if random.random() < 0.15 else data


def _places(parent):
    for key in range(len(parent)) if isinstance(parent, list) else list(parent):
        yield parent, key
        if isinstance(parent[key], list | dict):
            yield from _places(parent[key])

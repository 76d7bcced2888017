"""Lines of text to draw: ordinary ones, and ones with letters and signs that PP-OCR cannot give."""

import html
import re
import unicodedata
from functools import cache
from pathlib import Path
from random import Random

CORPUS = Path(__file__).parents[1]
MAX_CHARACTERS = 36

# All but the last few are in the engine's alphabet, but it reads them seldom or never. Repeats are drawn more often.
RARE_SIGNS = "₹₹₹₹₹₹₫₫₩₩₪₪₺₺₽₽₴₦₱₡₸₮₭₵₲₼₾₿฿฿৳֏៛"
COMMON_SIGNS = [*"$$$$€€€££¥¢#§", *"RM Rs. Rs R R$ P W N B F T K kr zł Kč đ".split()]
COMMON_SIGNS += [*"-+*<>~=@@@&:x±≤≥№%", "USD", "CHF", "S$", "元", "円", "￥", "", "", "", "", "", ""]
SYMBOLS = "•●○■□☐☑☒✓✔✗▪►→★☎✉©®™†‡§¶°|¦_~^„‹›¡¿…·◆❑➢*"  # which may go unread, and are no letters
FORMULA_LETTERS = "αβγδεθλμπσφωΔΣΩ∑√∞≈×÷²³½¼"

# Ranges of the letters of other scripts.
SCRIPTS = [(0x5D0, 0x5EA), (0x627, 0x63A), (0x641, 0x64A), (0x915, 0x939), (0xE01, 0xE2E), (0xAC00, 0xD7A3)]
SCRIPTS += [(0x561, 0x586), (0x10D0, 0x10F0), (0x995, 0x9A8), (0x410, 0x42F), (0x1E00, 0x1E95), (0x3AC, 0x3CE)]

_VIETNAMESE = """hóa đơn giá trị gia tăng ngày tháng năm số tiền tổng cộng thanh toán thuế suất công ty cổ phần trách
nhiệm hữu hạn địa chỉ điện thoại tài khoản ngân hàng người mua bán tên dịch vụ vị tính lượng thành viết bằng chữ ký ghi
rõ họ mã hợp đồng của và các được trong những một với cho này để không có là từ đến về tại theo khi đã sẽ phải nước việt
nam hà nội phố hồ chí minh quận phường đường nguyễn trần lê phạm thị văn học sinh trường lớp điểm kết quả bệnh viện
quyết định ủy ban nhân dân độc lập tự do hạnh phúc xã chủ nghĩa sản phẩm chất
thời gian làm việc giấy chứng nhận""".split()
_ONSETS = ["", *"b c ch d đ g gi h kh l m n ng nh ph qu r s t th tr v x".split()]
_VOWELS = "a ă â e ê i o ô ơ u ư y iê uô ươ oa uyê".split()
_TONES = ["", "\u0300", "\u0301", "\u0303", "\u0309", "\u0323"]
_CODAS = ["", "", *"c ch m n ng nh p t i o u".split()]


def any_line(random: Random) -> str:
    makers = {_ordinary: 32, _request: 12, _common_amount: 14, _with_symbols: 9, _code: 9}
    makers |= {ideographs: 3, _rare_amount: 18, _vietnamese: 9, _with_other_script: 4}
    (maker,) = random.choices(list(makers), list(makers.values()))
    line = maker(random)
    return line.upper() if random.random() < 0.2 else line


@cache
def _document_lines() -> list[str]:
    text = "\n".join(path.read_text() for path in sorted((CORPUS / "documents").glob("*.txt")))
    return [html.unescape(part).strip() for part in re.findall(r">([^<>\n]*\w[^<>\n]*)", text)]


@cache
def _requests() -> list[str]:
    """Those in languages other than English."""
    paths = sorted((CORPUS / "questions").glob("*.tsv"))
    rows = [line.split("\t") for path in paths for line in path.read_text().splitlines()]
    return [re.sub(r"[\[\]{}]", "", row[2]) for row in rows if len(row) > 2 and row[1] != "en"]


def _part_of(text: str, random: Random) -> str:
    start = random.randrange(max(1, len(text) - MAX_CHARACTERS))
    return text[start : start + random.randint(4, MAX_CHARACTERS)].strip() or text[:MAX_CHARACTERS]


def _ordinary(random: Random) -> str:
    return _part_of(random.choice(_document_lines()), random)


def _request(random: Random) -> str:
    return _part_of(random.choice(_requests()), random)


def _word(random: Random) -> str:
    return random.choice(_ordinary(random).split() or ["Total"])


def _code(random: Random) -> str:
    letters, digits = (
        "".join(random.choices("ABCDEFGHIJKMNPPRSTVWWXYZ", k=random.choice([1, 1, 2, 3]))),
        _digits(random),
    )
    mark = random.choice(["-", "-", "/", " ", "", " : ", ":", " & ", "&", " @", "."])
    code = random.choice([digits + mark + letters, letters + mark + digits, letters + mark + letters[::-1], digits])
    numeral = random.choice(["I", "II", "III", "IV", "ii", "iii", "W", "B"]) + random.choice([".", ")", ""])
    label = _word(random)
    return random.choice([code, code, f"({code})", f"{label} {code}", f"{label} : {code}", f": {digits}", numeral])


def _digits(random: Random) -> str:
    return str(random.randrange(10 ** random.randint(1, 8)))


def ideographs(random: Random) -> str:
    """Far more of them than the requests hold."""
    encoded = bytes(byte for _ in range(12) for byte in (random.randint(0xB0, 0xCE), random.randint(0xA1, 0xFE)))
    text = encoded.decode(random.choice(["gb2312", "euc_jp"]))[: random.randint(1, 12)]
    return random.choice([text, text, f"({text[0]}{random.randrange(9)})。", f"{text}・{text[::-1][:3]}"])


def _amount(sign: str, random: Random) -> str:
    value, space = 10 ** random.uniform(0, 6), random.choice(["", "", " "])
    number = random.choice([f"{value:,.2f}", f"{value:,.0f}", f"{value:.0f}", f"{value:,.0f}".replace(",", ".")])
    amount = random.choice([f"{sign}{space}{number}"] * 8 + [f"{number}{space}{sign}"] * 3 + [f"-{sign}{number}"])
    label = _word(random)
    alone = [amount] * 6 + [sign or amount, f"({amount})"]
    return random.choice([*alone, f"{label} {amount}", f"{label}: {amount}", f"{amount} {label}", f"{label} ({sign})"])


def _rare_amount(random: Random) -> str:
    return _amount(random.choice(RARE_SIGNS), random)


def _common_amount(random: Random) -> str:
    return _amount(random.choice(COMMON_SIGNS), random)


def _with_symbols(random: Random) -> str:
    between = random.choice([*SYMBOLS, *FORMULA_LETTERS, "." * 9, "_" * 6, ". . . .", "****", "----", "    "])
    before, after = random.choice(["", _word(random)]), random.choice([_word(random), _common_amount(random), ""])
    return random.choice([" ", " ", ""]).join([before, between, after]).strip() or after or "-"


def _syllable(random: Random) -> str:
    parts = [random.choice(each) for each in (_ONSETS, _VOWELS, _TONES, _CODAS)]
    return unicodedata.normalize("NFC", "".join(parts))


def _vietnamese(random: Random) -> str:
    count = random.randint(1, 7)
    line = " ".join(random.choice(_VIETNAMESE) if random.random() < 0.6 else _syllable(random) for _ in range(count))
    line = random.choice([line, line.capitalize(), line.title()])
    return random.choice([line, line, f"{line}:", f"{line} {random.randrange(2000)}", f"{_word(random)}: {line}"])


def _with_other_script(random: Random) -> str:
    first, last = random.choice(SCRIPTS)
    word = "".join(chr(random.randint(first, last)) for _ in range(random.randint(1, 6)))
    return f"{_word(random)} {word} {random.choice(['', _word(random), _common_amount(random)])}".strip()


def line_with_a_name(random: Random) -> str:
    """An ordinary line with a word from elsewhere. Its letters may be known to the engine or not."""
    maker = random.choice([_accented_word] * 3 + [_greek_word, _russian_word])
    words = [maker(random) for _ in range(random.randint(1, 2))]
    name = " ".join(random.choice([word, word.capitalize(), word.capitalize(), word.upper()]) for word in words)
    label = _word(random)
    return random.choice([name, f"{label}: {name}", f"{label} {_word(random)} {name}", f"{name} {label}"])


def _accented_word(random: Random) -> str:
    """As in Yoruba, or in Sanskrit and Arabic when they are written in Latin letters."""
    marks = random.choice(
        ["\u0323\u0323\u0323\u0301\u0300\u0304", "\u0301\u0300\u0308\u030c\u0327\u0328", "\u0323\u0331\u0307"]
    )
    letters = random.choice(re.findall("[a-z]{3,9}", _request(random)) or ["name"])
    marked = (letter + random.choice(marks) if random.random() < 0.35 else letter for letter in letters)
    return "".join(unicodedata.normalize("NFC", letter)[0] for letter in marked)


def _greek_word(random: Random) -> str:
    syllables = [random.choice("βγδθκλμνπρστφχ") + random.choice("ααεηιοουω") for _ in range(random.randint(2, 4))]
    syllables[random.randrange(len(syllables))] += "\u0301"
    return unicodedata.normalize("NFC", "".join(syllables) + random.choice(["", "", "ς", "ν"]))


def _russian_word(random: Random) -> str:
    while not (words := re.findall("[а-я]{3,10}", _request(random))):
        pass
    word: str = random.choice(words)
    return word

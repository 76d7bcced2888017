"""What readers of company reports call a thing, and what the reports print instead.

A ratio is printed nowhere. It is worked out from one or two of the statements, so it stands for their titles.
"""

from qcuegraph.graph.text import words

# Two words of each statement's titles.
_INCOME = ["statements of income", "statements of operations", "statements of earnings", "income statements"]
_BALANCE = ["balance sheets", "financial position"]
_CASH = ["statements of cash", "flow statements"]

# Each key lists phrases of a question, between commas.
_TITLES = {
    "income statement, statement of income, statement of operations, statement of earnings, P&L, profit and loss, "
    "COGS, cost of goods sold, gross margin, operating margin, net margin, profit margin, gross profit, "
    "interest coverage, EBIT, EPS, earnings per share, effective tax, top line, topline, bottom line": _INCOME,
    "balance sheet, financial position, working capital, current ratio, quick ratio, acid test, cash ratio, "
    "current assets, current liabilities, total assets, total liabilities, term liabilities, total debt, "
    "debt to equity, debt ratio, leverage ratio, capitalization ratio, book value, common equity, total equity, "
    "invested capital, PP&E, PPE, PPNE, net debt": _BALANCE,
    "cash flow statement, statement of cash flows, capex, capital expenditure, free cash flow, FCF, "
    "operating cash flow, cash from operations, cash flow from operations, D&A, investing and financing": _CASH,
    "ROA, ROE, ROIC, ROCE, return on assets, return on equity, return on average, return on capital, "
    "return on invested, asset turnover, inventory turnover, receivables turnover, payables turnover, DSO, DPO, DIO, "
    "days sales outstanding, days payable, days inventory, cash conversion, capital intensive, "
    "capital intensity": _INCOME + _BALANCE,
    "EBITDA, payout ratio, retention ratio": _INCOME + _CASH,
}
_WORDS = {
    "COGS, cost of goods sold": "cost of sales, cost of revenue",
    "capex": "capital expenditures, purchases of property and equipment",
    "PP&E, PPE, PPNE, fixed assets": "property plant and equipment",
    "SG&A, overhead": "selling general and administrative",
    "R&D": "research and development",
    "D&A, EBITDA": "depreciation and amortization",
    "EBIT, EBITDA": "operating income",
    "EPS": "earnings per share",
    "opex": "operating expenses",
    "top line, topline": "revenues, net sales",
    "bottom line, net profit": "net income",
    "working capital, current ratio, quick ratio": "total current assets, total current liabilities",
    "buyback, buy back, bought back": "repurchase",
    "headcount, workforce, staff": "employees",
    "lawsuit, legal battle, legal dispute, sued": "litigation, legal proceedings",
    "CEO": "chief executive officer",
    "CFO": "chief financial officer",
    "auditor": "independent registered public accounting firm",
    "M&A": "acquisitions",
    "FX, forex": "foreign currency",
    "guidance": "outlook",
    "HQ": "headquarters",
}

Phrase = tuple[str, ...]  # its words, as `text.words` gives them


def _by_phrase(table: dict[str, list[str]]) -> dict[Phrase, list[Phrase]]:
    found: dict[Phrase, list[Phrase]] = {}
    for asked, printed in table.items():
        for phrase in asked.split(", "):
            found.setdefault(tuple(words(phrase)), []).extend(tuple(words(each)) for each in printed)
    return found


TITLES = _by_phrase(_TITLES)
PRINTED_WORDS = _by_phrase({asked: printed.split(", ") for asked, printed in _WORDS.items()})
_MAX_PHRASE_WORDS = max(map(len, TITLES | PRINTED_WORDS))


def meant_by(question_words: list[str], table: dict[Phrase, list[Phrase]]) -> list[Phrase]:
    """What one of the two tables gives for the phrases in a question."""
    phrases = (
        tuple(question_words[start : start + length])
        for start in range(len(question_words))
        for length in range(1, _MAX_PHRASE_WORDS + 1)
    )
    return list(dict.fromkeys(meant for phrase in phrases for meant in table.get(phrase, ())))

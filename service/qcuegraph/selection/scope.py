"""How much of a document a question needs: a few lines, the whole page, or every page.

The patterns run on folded text, in English, German, French, Spanish, Chinese and Japanese. They err towards more.
"""

import re
from typing import Literal

from qcuegraph.selection.question import Question

Scope = Literal["lookup", "bare", "count", "global"]

_COUNTS = (
    r"\bhow many\b|\bcount\b(?! (?:of|for|in|on)\b)|^count|\bcount of\b|\bhow often (?:does|is)\b"
    r"|\b(?:the|total) (?:number|no\.?) of\b|\bwie ?viele?n?\b(?! (?:kostet|betragt|ist))|\banzahl"
    r"|\bcombien d|\bnombre de \w+s\b"
    r"|\bcuant[oa]s\b|多少[个张条项种次人行页件名位]|几[个张条项种次行页件名位]|いくつ|何[個人件回枚行種]"
)
_LISTS = (
    r"^(?:please |can you |could you )?(?:list|enumerate)\b|\b(?:list|name|give|show)(?: me"
    r"| out)? (?:the )?(?:\d+|two|three|four|five)\b"
    r"|\blist (?:of|the|out|them)\b|(?<!\bin )(?<!\bit )\ball\b|\b(?:every\w*|each|both)\b(?! cost)"
    r"|\b(?:what|who|which) (?:are|were)\b"
    r"|^(?:what|which)(?: \w+){1,3}? (?:are|were|appear)\b|^(?:what|which) (?:\w+ )?\w+[^sui]s (?:do|did"
    r"|does|have|has|can|will)\b"
    r"|\bwhat (?:did|have) \w+ (?:buy|order|purchase|bought)|\bwhat was (?:bought|ordered|purchased|sold)\b"
    r"|\bwhat else\b"
    r"|\b(?:alle[ns]?|jede[rsn]?|liste[nrz]?|tou(?:s|tes)|chaque|quel(?:le)?s|tod[oa]s|cada|lista|enumer\w+|cuales|quienes)\b"
    r"|\bwelche \w+ (?:sind|werden|wurden|gibt)\b|所有|哪些|列出|全部|每|すべて|全て|一覧|列挙"
)
_COMPARISONS = (
    r"\b(?:high|low|larg|small|great|bigg|long|short|cheap|earli|lat|old|new|young|few|heavi|light|fast|slow|tall|clos|near"
    r"|dear|prici|strong|weak|rich|poor)(?:est|er)\b(?! (?:left|right|corner|part|half))|\b(?:most|least"
    r"|best|worst|better|worse|more|less|than)\b"
    r"|\b(?:maximum|minimum|max|min|peak|rank\w*|compar\w+|versus|vs|differ\w*|exceed\w*|trend\w*|same|ratio|median|average)\b"
    r"|\b(?:sum of|add up|adds up|combined|calculate|compute|subtract|multiply)\b|\btop (?:\d|three|five|ten|selling)"
    r"|\b(?:change|increase|decrease|growth)\b.*\b(?:from|between|since)\b"
    r"|\b(?:hoch|gro[sß]+|klein|niedrig|teuer|billig|gunstig|mei|wenig)e?ste\w*|\b(?:vergleich|unterschied|durchschnitt)\w*|\bals\b"
    r"|\b(?:plus|moins|moyenne|mayor|menor|mas|menos|diferencia|promedio)\b|最|比较|比較|差|平均|一番"
)
_WHOLES = (
    r"\b(?:summar(?:i[sz]e|y of)|overview|gist|describe|description of (?:this|the) (?:image|page|document"
    r"|picture)|explain|transcri\w+"
    r"|translat\w+|analy[sz]e|review this|proofread|rewrite|convert|ocr|json|csv|yaml|markdown|schema"
    r"|coordinates?|bounding|bbox"
    r"|(?:entire|whole) (?:page|document|text|image|table|letter|thing)|full text|layout|tone|sentiment"
    r"|language|main (?:idea|point|topic)s?|key (?:point|finding|takeaway)s?"
    r"|colou?rs?|font|handwritten|circled|underlined|highlighted|crossed out|ticked|checked|selected"
    r"|checkbox\w*|point (?:to|at))\b"
    r"|\babout\W*$|\bwhat(?: is|'s) (?:this|happening|going on|(?:shown )?(?:in|on) (?:this|the) (?:image"
    r"|picture|photo|page|document))\W*$"
    r"|\bwhat do(?:es)? (?:you see|(?:it|this|(?:the|this) (?:page|document|image|text|letter)) (?:say|show))\W*$"
    r"|\bextract (?:the )?(?:text|table|data|fields|information|content)|\bread (?:this|it|the (?:page|text"
    r"|document))\b"
    r"|\bwhere (?:on|in) the (?:page|image|document)\b"
    r"|zusammen|beschreib|ubersetz|erklar|\bworum\b|\bresum|\bdecri[rsv]|\bdescrib|\btradu|\bexpli[qc]"
    r"|de quoi|de que trata"
    r"|总结|概括|摘要|描述|翻译|解释|主要内容|要約|説明|翻訳|まとめ"
)
_ABSENCES = (
    r"(?:^|[,.:;] )(?:is|are|was|were|does|do|did|has|have|had|will|should|would|can(?! you)|could(?! you))\b"
    r"|\b(?:not|never|none|any\w*|missing|absent|lack\w*|except|blank|empty|omitted|whether|if)\b|n't\b"
    r"|^(?:ist|sind|gibt|hat|wurde|enthalt|est-\w+|y a|hay|esta|es|tiene|existe)\b|\b(?:nicht|kein\w*"
    r"|fehl\w+|pas|aucun\w*|manqu\w+|falta\w*|ningun\w*)\b"
    r"|是否|有没有|没有|吗|ありますか|ない"
)
_SEVERAL = r"\?.*\w.*\?|\b(?:and|also) (?:what|who|when|where|which|how)\b"
_GLOBAL = re.compile("|".join([_LISTS, _COMPARISONS, _WHOLES, _ABSENCES, _SEVERAL]))
_COUNT = re.compile(_COUNTS)
_TASK = re.compile(_WHOLES)
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]+"|'.+?'(?!\w))""")
_ASKS = re.compile(
    r"\b(?:what|whats|whatis|which|who|whom|whose|when|where|why|how"
    r"|^(?:please |can you |could you )?(?:name|give|tell|find|mention|state|provide|identify|extract|read"
    r"|specify|expand)"
    r"|^was|wann|wer|wem|wen|wo|wie|welche[mnrs]?|warum|nenne|quel(?:le)?|quand|combien"
    r"|qui est|qui a|ou (?:est|se)|cual|cuando|cuanto|quien|donde)\b|¿|什么|多少|哪|谁|何|いつ|いくら|どこ|誰"
)
_PARTS = (
    r"(?:tables|figures|charts|graphs|images|pictures|photos|photographs|diagrams|maps|pages|slides|sections|chapters"
    r"|times|logos|icons|illustrations|references|footnotes|appendices|signatures|words|tabellen|seiten|tableaux|tablas|paginas)"
)
_DOCUMENT = re.compile(
    rf"\b(?:how many|number of|count|list|all|wie viele|combien de|cuant[oa]s)\b(?: \S+){{0,3}}? {_PARTS}\b"
    r"|\bwhich pages\b"
    r"|\b(?:throughout|anywhere|(?:every|each) (?:page|slide)|(?:entire|whole) (?:document|report|paper|file"
    r"|pdf|deck))\b"
    r"|\b(?:summar\w+|overview|gist|translate|transcribe)\b.{0,20}\b(?:this|it|document|report|paper|file|pdf|deck)\W*$|^summar\w+\W*$"
    r"|\b(?:this|the) (?:document|report|paper|file|pdf) about\b|\b(?:is there an?|are there|any mention)\b"
    r"|多少[页张个]|何ページ"
    r"|^does (?:it|(?:this|the) \w+) (?:ever )?(?:mention|contain|include|have)\b"
)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_CARDINALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_PAGE = re.compile(
    rf"\b(?:page|pg\.?|p\.|slide|seite|pagina) ?(?:no\.? ?|number |#)?(\d{{1,5}}|{'|'.join(_CARDINALS)})\b"
    rf"|第? ?(\d{{1,5}}) ?(?:页|ページ)"
    rf"|\b({'|'.join(_ORDINALS)}|cover|front|title|last|final|\d{{1,5}}(?=st|nd|rd|th))(?:st|nd|rd"
    r"|th)? (?:page|slide)\b"
)


def scope_of(question: Question) -> Scope:
    """A "bare" question has no asking word that the gate knows: a key alone, an order, or another language."""
    unquoted = _QUOTED.sub("it", question.folded).lstrip("¿ ")
    if _GLOBAL.search(unquoted):
        return "global"
    if _COUNT.search(unquoted):
        return "count"
    return "lookup" if _ASKS.search(question.folded) else "bare"


def sets_a_task(folded: str) -> bool:
    """Whether instructions around a question ask for something that takes the whole page."""
    return bool(_TASK.search(folded))


def needs_every_page(question: Question) -> bool:
    return bool(_DOCUMENT.search(question.folded))


def named_page(question: Question, pages: int) -> int | None:
    """The page that a question names, if the document has it."""
    match = _PAGE.search(question.folded)
    if not match:
        return None
    name = match[1] or match[2] or match[3]
    numbers = {word: at for words in (_ORDINALS, _CARDINALS) for at, word in enumerate(words, 1)}
    number = int(name) if name.isdecimal() else pages if name in ("last", "final") else numbers.get(name, 1)
    return number if 1 <= number <= pages else None

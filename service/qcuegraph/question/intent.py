"""How much of a page a question's wording calls for: a few lines, or all of it.

The patterns run on folded text, in English, German, French, Spanish, Chinese and Japanese. They err towards more.
"""

from typing import Literal

from qcuegraph.question.patterns import QUOTATION, any_of

Intent = Literal[
    "lookup",  # one value: "What is the total?"
    "count",  # "How many stores does West have?"
    "whole_page",  # a list, a comparison, a task such as a summary, a yes-or-no question, or several questions
    "unknown",  # no asking word that the patterns know: a key alone, an order, or another language
]

# These may be lookups after all, where a table prints the figure.
_COUNT = any_of(r"""
    how many|count|how often (?:does|is)|(?:the|total) (?:number|no\.?) of|(?:what|who|which) (?:are|were)
    wie ?viele?n?(?! (?:kostet|betragt|ist))|anzahl|combien d\w*|nombre de \w+s|cuant[oa]s
    多少[个张条项种次人行页件名位]|几[个张条项种次行页件名位]|いくつ|何[個人件回枚行種]
""")
_LISTS = r"""
    ^(?:please |can you |could you )?(?:list|enumerate)\b
    ^(?:what|which)(?: \w+){1,3}? (?:are|were|appear)\b
    ^(?:what|which) (?:\w+ )?\w+[^sui ]s (?:do|did|does|have|has|can|will)\b
    (?<!\bin )(?<!\bit )\ball\b
    (?:list|name|give|show)(?: me| out)? (?:the )?(?:\d+|two|three|four|five)|list (?:of|the|out|them)
    every\w*(?! cost)|each(?! cost)|both|what else
    what (?:did|have) \w+ (?:buy|order|purchase|bought)|what was (?:bought|ordered|purchased|sold)
    alle[ns]?|jede[rsn]?|liste[nrz]?|welche \w+ (?:sind|werden|wurden|gibt)
    tou(?:s|tes)|chaque|quel(?:le)?s|tod[oa]s|cada|lista|enumer\w+|cuales|quienes
    所有|哪些|列出|全部|每|すべて|全て|一覧|列挙
"""
_COMPARISONS = r"""
    (?:high|low|larg|small|great|bigg|long|short|cheap|earli|lat|old|new)(?:est|er)(?! (?:left|right|corner|half))
    (?:young|few|heavi|light|fast|slow|tall|clos|near|dear|prici|strong|weak|rich|poor)(?:est|er)
    most|least|best|worst|better|worse|more|less|than|maximum|minimum|max|min|peak|top (?:\d+|three|five|ten|selling)
    rank\w*|compar\w+|versus|vs|differ\w*|exceed\w*|trend\w*|same|ratio|median|average
    sum of|adds? up|combined|calculate|compute|subtract|multiply
    (?:change|increase|decrease|growth)\b.*\b(?:from|between|since)
    (?:hoch|gros+|klein|niedrig|teuer|billig|gunstig|mei|wenig)e?ste\w*|(?:vergleich|unterschied|durchschnitt)\w*|als
    plus|moins|moyenne|mayor|menor|mas|menos|diferencia|promedio
    最|比较|比較|差|平均|一番
"""
_TASKS = r"""
    summar(?:i[sz]e|y of)|overview|gist|describe|description of (?:this|the) (?:image|page|document|picture)|explain
    transcri\w+|translat\w+|analy[sz]e|review this|proofread|rewrite|convert|ocr|full text
    json|csv|yaml|markdown|schema|extract (?:the )?(?:text|table|data|fields|information|content)
    coordinates?|bounding|bbox|point (?:to|at)|where (?:on|in) the (?:page|image|document)
    (?:entire|whole) (?:page|document|text|image|table|letter|thing)|read (?:this|it|the (?:page|text|document))
    layout|tone|sentiment|language|main (?:idea|point|topic)s?|key (?:point|finding|takeaway)s?|about\W*$
    colou?rs?|font|handwritten|circled|underlined|highlighted|crossed out|ticked|checked|selected|checkbox\w*
    what(?: is|'s) (?:this|happening|going on|(?:shown )?[io]n (?:this|the) (?:image|picture|photo|page|document))\W*$
    what do(?:es)? (?:you see|(?:it|this|(?:the|this) (?:page|document|image|text|letter)) (?:say|show))\W*$
    zusammen\w*|beschreib\w*|ubersetz\w*|erklar\w*|worum
    resum\w*|decri[rsv]\w*|describ[ae]|tradu\w+|expli[qc]\w+|de quoi|de que trata
    总结|概括|摘要|描述|翻译|解释|主要内容|要約|説明|翻訳|まとめ
"""
_ABSENCES = r"""
    ^(?:.*[,.:;] )?(?:is|are|were|does|do|did|has|have|had|will|should|would|(?:can|could)(?! you))\b
    ^(?:.*[,.:;] )?was (?!ist|kostet|betragt|steht|lautet)
    not|never|none|any\w*|missing|absent|lack\w*|except|blank|empty|omitted|whether|if|\w+n't
    ^(?:ist|sind|gibt|hat|wurde|enthalt|est-\w+|y a|hay|esta|es|tiene|existe)\b
    nicht|kein\w*|fehl\w+|pas|aucun\w*|manqu\w+|falta\w*|ningun\w*
    是否|有没有|没有|吗|ありますか|ない
"""
_SEVERAL_QUESTIONS = r"""
    ^[^?]*\?[^?]*\w[^?]*\?
    (?:and|also) (?:what|who|when|where|which|how)
"""
_WHOLE_PAGE = any_of(_LISTS, _COMPARISONS, _TASKS, _ABSENCES, _SEVERAL_QUESTIONS)
_ASKING_WORD = any_of(r"""
    what|whats|whatis|which|who|whom|whose|when|where|why|how
    ^(?:please |can you |could you )?(?:name|give|tell|find|mention|state|provide|identify|extract|read|specify)\b
    ^was\b
    wann|wer|wem|wen|wo|wie|welche[mnrs]?|warum|nenne|quel(?:le)?|quand|combien|qui est|qui a|ou (?:est|se)
    cual|cuando|cuanto|quien|donde
    ¿|什么|多少|哪|谁|何|いつ|いくら|どこ|誰
""")


def intent_of(text: str) -> Intent:
    """Quoted words are the page's, so "highest" in quotation marks makes no comparison."""
    unquoted = QUOTATION.sub("it", text).lstrip("¿ ")
    if _WHOLE_PAGE.search(unquoted):
        return "whole_page"
    if _COUNT.search(unquoted):
        return "count"
    return "lookup" if _ASKING_WORD.search(text) else "unknown"

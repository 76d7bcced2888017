"""Words that say little about where an answer is. They are folded and singular, as `text.words` gives them."""

from qcuegraph.graph.text import words
from qcuegraph.graph.word_lists import MONTHS

# In English, German, French, Spanish, Chinese and Japanese.
STOP_WORDS = frozenset(
    words("""
    a about according all also am an and any are as at be been being by can could did do does for from give given had
    has have he her here his how i if in into is it its listed me mention mentioned my of on or our per please s she
    shall should show shown so specified stated tell than that the their them there these they this those to us was we
    were what whats when where which who whom whose why will with would written you your many much document image find
    am das dem den der des die ein eine einer fur hat im ist lautet mit sind und von wann was welche welcher wer wie
    wo zu au aux ce cette combien d dans de du en est et l la le les ou quand que quel quelle qui sont sur un une
    cual cuando cuanto del donde el es las los para por quien se son una y
    什么 是什 多少 是多 请问 です すか ます 何で は何 はい くら いく
    """)
)

BEFORE_A_SUBJECT = frozenset(words("for of on per many much which"))  # as in "spent on staff" and "how many tickets"
BEFORE_THE_DOCUMENT = frozenset(words("this these"))  # as in "this receipt's total"

# A *framing word* more often frames a question than names its subject, as "name" and "top" do in "What is the name
# at the top?". It counts for less. Which words those are depends on what is sought: a page or a thing.
_ALWAYS_FRAMING = frozenset(words("name number page table type based"))
FRAMING_FOR_PAGES = _ALWAYS_FRAMING.union(
    MONTHS, words("report paper article slide figure chart list use used using describe fiscal year ending ended fy")
)
FRAMING_FOR_THINGS = frozenset(
    words("""
    color colour material shape size kind type side hand top bottom middle center centre picture photo photograph
    made doing located position positioned say read relative visible look like only big small tall brand name one
    """)
)

"""Words that pages, questions and answers all use. They are folded, as `text.fold` gives them."""

# Each month's English name, with its short forms and its German, French and Spanish spellings.
MONTHS = {
    "january": "jan januar janvier enero",
    "february": "feb februar fevrier febrero",
    "march": "mar marz mars marzo",
    "april": "apr avr avril abr abril",
    "may": "mai mayo",
    "june": "jun juni juin junio",
    "july": "jul juli juillet julio",
    "august": "aug aout agosto",
    "september": "sep sept septembre septiembre",
    "october": "oct okt oktober octobre octubre",
    "november": "nov novembre noviembre",
    "december": "dec dez dezember decembre diciembre",
}
MONTH_SPELLINGS = [spelling for name, others in MONTHS.items() for spelling in [name, *others.split()]]

# The first word of a caption, as in "Table 3" or "Fig. 2".
CAPTION_WORDS = ("table", "figure", "fig", "exhibit", "chart", "appendix", "schedule", "attachment")

import pytest

from qcuegraph.pipeline.weights import need_classifier
from qcuegraph.question.appearance import BLOCK_CHARS
from qcuegraph.question.character_runs import runs_of, sentences_of
from qcuegraph.question.definitions import need_of_definition
from tests.support.needs import SETS, errors_on

need_for_original = need_classifier().need_of

COORDINATES = [
    "<|grounding|>Convert the document to markdown.",
    "QwenVL HTML",
    "Convert this page to docling.",
    "Layout Detection:",
    "List the stamps, each with a label and a box_2d.",
    "I need to blur out the SSN before sharing. Tell me which area to cover.",
    "Find the table and return [top, left, bottom, right] scaled to 0-1000.",
    "Show me exactly where the total appears so I can highlight it in our viewer.",
    "<image>\nLocate <|ref|>the invoice date<|/ref|> in the image.",
    "Mark every handwritten note with a rectangle.",
    "Gib für jedes Feld an, an welcher Stelle des Dokuments es steht.",
    "Encadre la signature et donne-moi sa position.",
    "¿En qué parte del documento aparece el código QR?",
    "Indique as coordenadas de cada carimbo.",
    "Geef aan waar het logo staat.",
    "Укажи рамки всех таблиц на странице в формате JSON.",
    "请找出图中所有表格并给出它们的框。",
    "請求書の合計金額が書かれている場所を四角で囲んでください。",
    "도장이 찍힌 영역을 박스로 표시해 주세요.",
    "Tablonun koordinatlarını ver.",
    "Podaj współrzędne podpisu.",
    "Output each word with its [x_min, y_min, x_max, y_max].",
    "Where on this form does the patient's name go?",
    "For each extracted value also return where you found it, as pixel offsets.",
    "What part of the scan holds the photo of the holder?",
    "Gib die Position des Stempels in Pixeln an.",
    "Donne les coordonnées du tableau dans l'image.",
    "Devuelve la ubicación de cada campo en la imagen.",
    "Onde fica a assinatura nesta página?",
    "Найди печать и верни её координаты.",
    "输出每个文本行的位置和内容。",
    "印鑑はページのどこにありますか？",
    "표의 좌표를 알려줘.",
    "Extract the key-value pairs along with their positions in the document.",
    "Locate every checkbox and say if it's ticked.",
    "Which quadrant has the barcode?",
    "Give the centre of the Submit field as (x, y).",
    "Wo befindet sich die Unterschrift?",
    "Marca con un recuadro el total.",
    "检测图中的印章，返回bbox。",
    "各項目の座標も出力してください。",
]
SCREEN_CONTROL = [
    "Task: book a flight to Rome. Previous actions: none. What is the next action?",
    "You can use an Ubuntu virtual machine with internet access. Firefox is installed.",
    "Fill in the login form and press Enter.",
    "Du steuerst den Rechner des Nutzers. Nenne den nächsten Schritt.",
    "Tu es un agent qui navigue sur le web à la place de l'utilisateur.",
    "Pulsa el botón de aceptar.",
    "Ты управляешь смартфоном. Выбери следующее действие.",
    "你是一个手机助手，根据截图决定下一步动作。",
    "画面を見て、次に押すべきボタンを答えてください。",
    "로그인 버튼을 누르세요.",
    "You're an assistant that completes tasks on the user's Mac by issuing mouse and keyboard commands.",
    "Close the cookie banner and then search for running shoes.",
    "Select the second option in the dropdown.",
    "Klicke auf „Weiter“.",
    "Fais défiler la page vers le bas.",
    "请帮我打开微信并点击发送按钮。",
    "ブラウザを操作して予約を完了してください。",
    "You are a web automation agent. Decide what to do on the current page.",
    "Type my email into the username field.",
    "Help me get to the checkout on this site.",
    "Открой настройки и включи Wi-Fi.",
    "화면에서 결제 버튼을 클릭해.",
]
PAGE_LOOK = [
    "Read the name and the expiry date. Any sign of tampering?",
    "Does my CV look too dense? Any tips on how it's presented?",
    "Was this receipt made with an online generator or is it a real one?",
    "Rate the scan from 1 to 5 for OCR suitability.",
    "Turn this mockup into a React component.",
    "How many millimetres separate the address block from the top of the sheet?",
    "Are all four corners of the ID visible and is the picture sharp?",
    "Is the heading bigger than the body text?",
    "Sind die Ränder nach DIN 5008 korrekt?",
    "Wurde an diesem Kontoauszug nachträglich etwas geändert?",
    "Ce justificatif a-t-il été retouché ?",
    "¿Se ve bien la foto o la tengo que repetir?",
    "As margens estão de acordo com a ABNT?",
    "Il documento è stato scansionato dritto?",
    "Is deze scan goed leesbaar?",
    "Есть ли на справке следы монтажа?",
    "这张发票有没有被修改的痕迹？",
    "このスキャンは斜めになっていませんか？",
    "이 문서의 줄간격이 적절한가요?",
    "هل هذه الوثيقة مزورة؟",
    "क्या यह फोटो धुंधली है?",
    "Ảnh này có bị chỉnh sửa không?",
    "Apakah KTP ini asli?",
    "Check for inconsistent fonts that might indicate fraud.",
    "Is the photo too blurry to accept?",
    "What size paper was this printed on?",
    "Are the columns evenly spaced?",
    "Assess whether the upload is acceptable: lighting, focus, framing.",
    "Do the digits in the total look different from the rest, as if pasted?",
    "La mise en page est-elle équilibrée ?",
    "¿Está borrosa la imagen?",
    "Questo documento è stato falsificato?",
    "Оцени качество скана.",
    "这份简历的排版怎么样？",
    "この書類は改ざんされていますか？",
    "사진이 흔들렸나요?",
    "Is the logo centred?",
    "What DPI was this scanned at?",
    "Convert this design to HTML and Tailwind.",
    "Is the spacing between sections consistent?",
    "Does the ID look real?",
    "Quelle est la taille de la police ?",
    "图片是否清晰？",
    "余白が狭すぎますか？",
]
ORDINARY = [
    "",
    "Where is the company located?",
    "What is the amount in box 2d of the 1099-DIV?",
    "Extract every field; if unreadable use null.",
    "What are the GPS coordinates of the well?",
    "How did the operating margin move between 2021 and 2022, and was the change large?",
    "What are the margins for each product line?",
    "What is in box 12a of this W-2, and is the check box for retirement plan ticked?",
    "Give the P.O. box and the location of the head office.",
    "List every position on the invoice with its quantity and unit price.",
    "Who is the project coordinator, and what is her position?",
    "Summarise the board resolution in three bullet points.",
    "How many clicks and impressions did the mobile app campaign get?",
    "Transcribe this page to Markdown. Keep the layout of tables. Do not add anything.",
    "Extract the fields. If a value is blurry or cut off, return null.",
    "You will receive scanned invoices of varying quality and layout. Return vendor, date and total.",
    "Is the signature present? Answer yes or no.",
    "What are the dimensions and weight of the parcel?",
    "Detect the language of this document and translate it to English.",
    "Locate the invoice number and return it as a string.",
    "What is the screen size and resolution of the monitor in this quote?",
    "When is the new employee orientation according to this document?",
    "Point out any errors in the arithmetic.",
    "Highlight the main risks in this contract.",
    "What does the fraud policy say about gifts?",
    "Is this invoice addressed to us, and has it been paid?",
    "Read the lab report and flag values outside the reference range.",
    "What's the distance travelled on this mileage claim?",
    "Convert the table to HTML with rowspan and colspan.",
    "Describe the trend in the chart; the x and y axes are year and revenue.",
    "You are a support assistant. Users upload screenshots of bills. Explain each charge politely.",
    "Make sure the output is well formatted and the totals line up with the line items.",
    "What is the date at the top right corner?",
    "Does the candidate know HTML, CSS and JavaScript?",
    "Which crop had the largest planted area?",
    "Extract all text exactly as written, preserving line breaks and spacing.",
    "What is the net position at year end?",
    "Was the order paid by tap or by cash?",
    "What internal controls does the auditor mention?",
    "Wie hoch ist die Bruttomarge, und wo hat die Firma ihren Sitz?",
    "Liste alle Positionen der Rechnung mit Menge und Steuer auf.",
    "Lies den Beleg auf dem Bild und gib Netto, Steuer und Brutto zurück.",
    "Quelles sont les coordonnées bancaires du fournisseur ?",
    "Quelle est la marge brute et où est situé le siège ?",
    "Réponds par vrai ou faux : la facture est-elle payée ?",
    "¿Cuál es el margen de beneficio y dónde está la empresa?",
    "Extrae el número de resolución de la DIAN de esta imagen.",
    "Qual é a margem de lucro e quem é a coordenadora do projeto?",
    "Estrai le coordinate bancarie e il margine operativo lordo.",
    "Wat is de winstmarge en waar is het bedrijf gevestigd?",
    "Извлеки все поля из скана паспорта.",
    "Какова маржа и кто координатор проекта?",
    "这家公司的毛利率是多少？公司位置在哪里？",
    "提取图片中的检测报告编号和所有检测结果。",
    "请识别图片中的文字，保持原有排版。",
    "この画像の請求書から振込先と合計金額を抽出してください。",
    "営業利益率と会社の所在地を教えてください。",
    "이 영수증 이미지에서 상호와 합계를 추출해 주세요.",
    "ما هو هامش الربح الإجمالي؟",
    "इस बिल की कुल राशि क्या है?",
    "Brüt kâr marjı nedir?",
    "Jaka jest marża brutto na tej stronie?",
    "Biên lợi nhuận gộp là bao nhiêu?",
    "Berapa margin laba bersih di halaman ini?",
    "You are an agent for insurance claims. Read the attached form and call save_claim.",
    "Which boxes are ticked in section B?",
    "Where was the contract signed?",
    "Parse the resume: name, location, current position, skills.",
    "How many reward points were earned?",
    "Is the total on this invoice larger than 500?",
    "Answer only from the pages given. Do not make up facts. Cite the page where the answer appears.",
    "OCR this image. Output tables as HTML and equations as LaTeX. Ignore headers and footers.",
    "Welche Position hat Frau Meier in der Firma?",
    "Dans le cadre de ce contrat, quel est le préavis ?",
    "Extrae el texto de la imagen sin modificar nada.",
    "Каков размер штрафа по договору?",
    "请提取图片中的手机号和操作员姓名。",
    "画像内の文字をそのまま書き起こしてください。",
    "이 문서의 핵심 내용을 요약해 주세요.",
    "Extract the table as CSV, keeping the columns in order.",
    "Which department approved the purchase order, and when?",
    "Does the lease allow pets? Quote the clause.",
    "Read the handwritten prescription and list drugs with doses.",
    "Is the passport expired?",
    "Solve the problem in the photo step by step.",
    "Check that the amounts add up and the tax rate is right.",
    "Donne le nom et les coordonnées du client.",
    "¿Cuál es la fecha de vencimiento de la factura?",
    "Верни сумму и дату с фото чека.",
    "请把这张表格转换成Excel格式。",
    "領収書の日付と金額を教えて。",
    "계약 기간이 어떻게 되나요?",
]


@pytest.mark.parametrize("text", COORDINATES)
def test_a_request_for_positions_needs_the_original(text):
    assert need_for_original(text) == "coordinates"


@pytest.mark.parametrize("text", SCREEN_CONTROL)
def test_driving_a_screen_needs_the_original(text):
    assert need_for_original(text) == "screen_control"


@pytest.mark.parametrize("text", PAGE_LOOK)
def test_a_question_about_the_look_needs_the_original(text):
    assert need_for_original(text) == "page_look"


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_document_work_does_not(text):
    assert need_for_original(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "BOUNDING_BOX",
        "signatureBoundingBox",
        "OCRBoundingBox",
        "pageBBox",
        "ｂｂｏｘ",
        "返回bbox字段",
        "“bounding\u00a0box”",
        "BOÎTE ENGLOBANTE",
        "boite englobante",
        "boi\u0302te englobante",
        "\ud83d bbox",
    ],
)
def test_case_accents_and_the_style_of_a_name_do_not_matter(text):
    assert need_for_original(text) == "coordinates"


def test_an_agent_that_speaks_of_coordinates_is_still_an_agent():
    assert need_for_original("Give pixel coordinates. You are a GUI agent.") == "screen_control"


@pytest.mark.parametrize("chars_before_cut", [0, 4, 9, 12])
def test_a_phrase_is_found_across_the_cut_between_blocks(chars_before_cut):
    assert need_for_original(" " * (BLOCK_CHARS - chars_before_cut) + "bounding box") == "coordinates"


@pytest.mark.parametrize("piece", ["a", "aB", "<|", "é", "gross margin ", "合计", "\n", "?! "])
def test_repetition_does_not_make_a_need(piece):
    assert need_for_original(piece * (200_000 // len(piece))) is None


def test_one_sentence_of_a_long_prompt_is_enough():
    rules = "\n".join(ORDINARY)
    assert need_for_original(rules) is None
    assert need_for_original(f"{rules}\nAlso say whether the margins are even.\n{rules}") == "page_look"


def test_one_clause_of_an_endless_sentence_is_enough():
    fields = ", ".join(f"the {name} of item {number}" for number in range(60) for name in ("price", "name"))
    assert need_for_original(f"Extract {fields}") is None
    assert need_for_original(f"Extract {fields}, say if the scan is blurry or crooked, and {fields}") == "page_look"


def test_a_sentence_scores_the_same_whatever_stands_beside_it():
    sentences, log_odds = sentences_of("Is the logo centred? 図を見て。What is the total?"), need_classifier().log_odds
    assert log_odds(sentences).tolist() == [log_odds([sentence])[0].tolist() for sentence in sentences]


@pytest.mark.parametrize("name", SETS)
def test_few_requests_that_it_was_not_fitted_on_are_misjudged(name):
    misses, false_alarms = errors_on(name)
    assert misses.share <= 0.06
    assert false_alarms.share <= 0.10


def schema(*fields, **described):
    properties = {field: {"type": "number"} for field in fields}
    properties |= {field: {"type": "string", "description": text} for field, text in described.items()}
    return {"type": "object", "properties": properties, "required": list(properties)}


def tools(name, parameters=None):
    return [{"type": "function", "function": {"name": name, "parameters": parameters or schema()}}]


def choice_of(*values):
    return {"type": "object", "properties": {"kind": {"type": "string", "enum": list(values)}}}


@pytest.mark.parametrize(
    ("definition", "need"),
    [
        (schema("text", "bbox"), "coordinates"),
        (schema("boundingBox"), "coordinates"),
        (schema("box_2d", "label"), "coordinates"),
        (schema("height", "width", "x", "label", "y"), "coordinates"),
        (schema("top", "height", "left", "width"), "coordinates"),
        (schema("xMin"), "coordinates"),
        (schema("coordinates"), "coordinates"),
        ({"$defs": {"Word": schema("polygon")}, "type": "array", "items": {"$ref": "#/$defs/Word"}}, "coordinates"),
        (schema(place="签名的坐标"), "coordinates"),
        (schema(place="Give:\nbbox"), "coordinates"),
        ([{"type": "computer_20250124", "name": "computer", "display_width_px": 1024}], "screen_control"),
        ([{"type": "computer_use_preview", "environment": "browser"}], "screen_control"),
        ([{"type": "computer"}], "screen_control"),
        ([{"computerUse": {"environment": "ENVIRONMENT_BROWSER"}}], "screen_control"),
        ([{"type": "mcp", "server_label": "playwright"}], "screen_control"),
        (tools("mcp__playwright__browser_click"), "screen_control"),
        (tools("mouse_move", schema("x", "y")), "screen_control"),
        (tools("takeScreenshot"), "screen_control"),
        (tools("act", choice_of("tap", "swipe", "done")), "screen_control"),
        (schema("natural_text", "is_rotation_valid"), "page_look"),
        (schema("isTampered"), "page_look"),
        (schema("font_size"), "page_look"),
        (schema("position", "product", "width", "height", "depth", "unit_price", "gross_margin"), None),
        (schema("company", "location", "po_box", "points", "clicks", "click_through_rate"), None),
        (schema(total="The total as printed on the page, or null if blurry"), None),
        (schema("latitude", "longitude"), None),
        (choice_of("chip", "swipe", "tap", "cash"), None),
        (choice_of("computer", "mouse", "desk"), None),
        (tools("search", schema(query="What to look for on the web")), None),
        (tools("save_invoice", schema("vendor", "total", "name", "type", "properties")), None),
        (tools("get_click_report"), None),
        ([{"type": "web_search_20250305", "name": "web_search"}], None),
        (None, None),
    ],
)
def test_tools_and_schemas_are_judged_by_their_names_and_descriptions(definition, need):
    assert need_of_definition(definition, need_classifier()) == need


def test_a_sentence_has_the_same_runs_alone_as_among_others():
    sentences = sentences_of("What is the total of the totals? A. 请找出图中所有表格")
    together, alone = runs_of(sentences), [runs_of([sentence]) for sentence in sentences]
    assert together.counts.tolist() == [len(runs.buckets) for runs in alone] == [runs.counts.item() for runs in alone]
    assert together.buckets.tolist() == [bucket for runs in alone for bucket in runs.buckets.tolist()]

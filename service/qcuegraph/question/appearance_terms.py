"""The wording by which `appearance` recognises a request that needs the original image.

A list holds phrases, separated by commas or line ends. Case, accents and punctuation do not matter. "font size/sizes"
stands for "font size" and "font sizes", and "rotat*" for any word that begins so. Every phrase needs one whole word,
or a stem of at least four letters.

Languages share a list, roughly in this order: English; German, Dutch; French, Spanish, Portuguese, Italian; Russian,
Polish, Turkish, Vietnamese, Indonesian, Arabic, Hindi; Chinese, Japanese, Korean. So a word of one language must not
be an everyday word of another.
"""

import re
from dataclasses import dataclass
from typing import Literal

Need = Literal["coordinates", "screen_control", "page_look"]

FIRST_CJK_CHARACTER = "\u3040"


@dataclass(frozen=True, slots=True)
class Rule:
    """Any of `phrases` shows the need, provided that one of `near` is within reach and none of `unless` is."""

    need: Need
    phrases: str
    near: str = ""
    unless: str = ""
    reach_words: int = 6  # on each side


# What several rules look for near a phrase.

_PICTURE = """
    image, images, picture, photo, photos, photograph, scan, scans, scanned, screenshot, jpg, jpeg, png
    bild, bildes, bilder, foto, fotos, aufnahme, gescannt*, eingescannt*, afbeelding, gescand*
    numeris*, imagen, escane*, imagem, digitaliza*, immagine, scansion*
    изображени*, картинк*, фото*, скан*, снимк*, снимок, obraz*, zdjeci*, skan*, goruntu*, resim*, resm*, tarama*
    hình ảnh, ảnh, bản quét, gambar*, pindaian, صورة, الصورة, छवि, तस्वीर, फोटो, स्कैन
    图片, 图像, 图中, 图上, 图里, 照片, 扫描, 截图, 圖片, 圖像, 圖中, 掃描, 画像, 写真, スキャン, 이미지, 사진, 스캔
"""
_PAGE = f"""{_PICTURE}
    page, pages, sheet, slide, seite, blatt, bladzijde, pagina, feuille, hoja, folha, foglio
    страниц*, лист, листе, stron*, sayfa*, trang, halaman, صفحة, الصفحة, पृष्ठ, पेज, पन्ने
    页面, 页上, 页中, 这页, 頁面, 版面, ページ, 紙面, 페이지
"""
_DOCUMENT = f"""{_PAGE}
    document, documents, pdf, receipt, invoice, passport, id, card, statement, certificate, cheque, payslip, letter
    bill, ticket, license, licence, contract, form, cv, resume, copy, it is/was/been/looks, is/was/has this/it
    dokument*, beleg, rechnung, ausweis*, factuur, paspoort, facture, recu, passeport, documento, factura, recibo
    pasaporte, fatura, comprovante, fattura, ricevuta, passaporto
    документ*, паспорт*, чек, справк*, belge*, tài liệu, hóa đơn, dokumen, ktp, مستند, المستند, الوثيقة, दस्तावेज*
    文档, 文件, 发票, 证件, 收据, 文書, 書類, 領収書, 請求書, 문서, 서류, 영수증, 신분증
"""
_MARK = """
    signature, signatures, logo, logos, stamp, stamps, seal, seals, barcode*, qr, watermark*, checkbox*, handwriting
    unterschrift*, stempel*, handtekening*, tampon, cachet, la firma, sello, logotipo, assinatura, carimbo, timbro
    подпис*, печать, печати, штамп*, логотип*, podpis*, pieczat*, imza*, chữ ký, con dấu, tanda tangan
    التوقيع, الختم, الشعار, हस्ताक्षर, मुहर
    签名, 签字, 簽名, 印章, 公章, 盖章, 二维码, 署名, 印鑑, 印影, 押印, ロゴ, 서명, 도장, 직인, 로고
"""
_ELEMENT = f"""{_MARK}
    text, word, words, paragraph*, heading, headings, header, footer, title, button*, icon*, element, elements
    uberschrift*, absatz, absatze*, tekst*, alinea*, texte, titre, bouton, texto, titulo, parrafo*, testo, titolo
    текст*, заголов*, абзац*, кнопк*, metin*, văn bản, teks, النص
    文字, 文本, 标题, 段落, 按钮, 元素, テキスト, 見出し, ボタン, 텍스트, 글자, 제목, 버튼
"""
_SCREEN = """
    screen, screens, screenshot*, desktop, browser, gui, ui, webpage, web page, app, android, iphone
    bildschirm*, scherm*, ecran, navigateur, pantalla, navegador, tela, schermo, schermata
    экран*, браузер*, скриншот*, ekran*, przegladar*, tarayici*, màn hình, trình duyệt, layar, الشاشة, المتصفح, स्क्रीन
    屏幕, 螢幕, 浏览器, 界面, 网页, 画面, ブラウザ, 화면, 브라우저
"""
_FINANCE = """
    gross, net, operating, profit*, ebit*, product*, contribution
    interest, sales, revenue*, income, segment*, percent*, error
    fiscal, quarter*, earnings, cost, costs, price*, loan*, safety, year, years, growth
    brutto*, netto*, gewinn*, umsatz*, operativ*, winst*, bruto, brute, nette, beneficiaire, operationnel*, bruta
    neto, beneficio*, ganancia*, utilidad, lucro, liquida, operacional, lordo, profitto, laba, keuntungan, الربح, लाभ
"""
# An extraction prompt often says what to do with a poor image, and does not ask whether it is one.
_FALLBACK = """
    null, none, empty, blank, skip, omit, guess*, unknown, n a, even if/when/though, may/might/can/could be, your best
    leave, placeholder, transcrib*, leer, leeg, vide, vacio, vazio, vuoto, пуст*, 留空, 为空, 空欄, 빈
"""

_COORDINATES = (
    Rule(
        "coordinates",
        """
        bbox*, b box/boxes, bounding, boundingbox*, box2d, point 2d, point2d, xyxy, xywh, xmin, ymin, xmax, ymax
        x/y min/max, x0 y0, x1 y1, x y w/width, left top right/width, top left width, top left bottom right
        quadrilateral*, corner points, box int/float/x/left/top
        top left bottom/right/x, spot/spotting all/every, ground each/every/your/the
        offset*/distance*/percent* from the top/left, x/y coord*/position*/offset*/pos, coords, polygon
        polygons, quad box/boxes, keypoint*, segmentation mask*
        pixel/pixels position*/coord*/location*/offset*, visual grounding, with grounding, grounding box*/ocr/task
        object/layout/text detection, text spotting, ocr with region*/box*, region/regions of interest, hocr, alto xml
        qwenvl, qwen vl html/markdown, doctag*, doc tag/tags, to docling, layout parsing/analysis/element*/categor*
        crop/cropping/redaction box*/region*/area/rect*/window, draw a box/rectangle/circle, draw boxes/rectangles
        box/boxes/rectangle* around, center/centre point, yolo, coco format
        begrenzungsrahmen, begrenzungsbox*, pixelkoordinat*, pixelposition*, bildkoordinat*, begrenzingskader*
        begrenzingsvak*, omsluitend*, pixelcoordinat*
        boite*/cadre*/rectangle* englobant*, cadre*/boite* de delimitation, polygone, polygones
        caja*/cuadro*/caixa*/recuadro* delimitador*, riquadr* di delimitazione, riquadr* delimitator*
        ограничивающ* рамк*/прямоугольник*, ramk*/prostokat* ograniczaj*, sinirlayici kutu*, hộp/khung giới hạn
        khung bao, kotak pembatas, مربع الإحاطة, المربع المحيط, बाउंडिंग
        边界框, 邊界框, 检测框, 包围框, 包围盒, 矩形框, 外接矩形, 框出, 框选, 圈出, 目标检测, 版面分析, 像素位置
        バウンディング, 矩形, 物体検出, レイアウト解析, 바운딩, 경계 상자, 경계 박스, 객체 탐지
        """,
    ),
    Rule(
        "coordinates",
        """
        box, boxes, rectangle*, rect, frames, outlines, contour*, corners, rahmen, rechteck*, kasten, kader, kaders
        rechthoek*, cadres, recuadro*, rectangulo*, retangulo*, riquadr*, rettangol*, рамк*, прямоугольник*, prostokat*
        dikdortgen*, 框, 四角, 枠, 박스, 사각형
        """,
        near="""
        draw, mark each/every/all/the/it/them, with a box/rectangle, enclose, encloses, enclosing
        surround*
        tight*, normalized, normalised, 0 1000, 0 to 1000
        its/their box/boxes/corners, return/output boxes, boxes of/for all/each/every, four corners of each/every
        zeichne*, markier*, teken, markeer, dessine*, trace, entoure*, dibuja*, marca con, desenh*, disegna*, нарису*
        укажи*, выдели*, верни*, narysuj, 给出, 画, 标出, 输出, 返回, 囲, 표시, 그려
        """,
        unless="check, checked, tick*, po, p o, w 2, 复选, 框架, 체크",
        reach_words=5,
    ),
    Rule(
        "coordinates",
        """
        encadre, encadrez, entoure, entourez, umrande*, umrahme*, omcirkel, omkader, encuadra, enmarca, cerchia, обведи*
        circle the/all/each/every, upper or lower, top or bottom, left or right side/half, left or on the right
        """,
    ),
    Rule("coordinates", "region/regions/area/areas/zone containing/holding/enclosing/covered/occupied"),
    Rule("coordinates", "box 2d", unless="1099, div, form, amount, gain"),
    Rule("coordinates", "where is/are/does/do", near="appear, printed, sit, stamped, go"),
    Rule("coordinates", "x y, x and y", unless="axis, axes, chart, graph, plot, z, series"),
    Rule(
        "coordinates",
        """
        coordinates, coordinate system/space/pair*/format/of/for/values, the/a/its/each/normalized coordinate
        koordinaten, coordinaten, coordenada*, le/delle/con coordinate
        координаты, координат, координатах, координатами, координату, wspolrzedn*, koordinat, koordinatlar*
        koordinatnya, tọa độ, إحداثيات, الإحداثيات, निर्देशांक, 坐标, 座標, 좌표
        """,
        unless="""
        gps, latitude, longitude, lat, lon, lng, geo, geogra*, who/he/she coordinates, bancari*, bank, iban
        географ*, 经纬, 緯度, 위도
        """,
    ),
    # In French these are as often a person's contact or bank details.
    Rule(
        "coordinates",
        "coordonnees",
        near=f"""{_ELEMENT}
        tableau*, image, pixel*, x, rectangle*, boite*, cadre*, zone*, position*, normalis*, mot, mots, bloc*, coin*
        """,
        unless="bancaires, postales, gps, fournisseur, client, contact, entreprise, societe",
    ),
    Rule(
        "coordinates",
        """
        where is/are/s/exactly/does/do, whereabouts, position, positions, positioned, location, locations, located
        placed, placement, which corner/side/part/half/quadrant, locali*
        wo, waar, positie, ou est/sont/se, emplacement*, donde, posicion*, ubicacion*, onde, posicao, dove, dov e
        posizion*, где, положени*, расположен*, gdzie, polozeni*, nerede*, konum*, ở đâu, vị trí, di mana, dimana
        letak, posisi, أين, موقع, موضع, कहाँ, कहां, 在哪, 位置, 定位, 何处, どこ, 어디, 위치
        """,
        near=_MARK,
        unless="name, company, title, date, job",
        reach_words=4,
    ),
    Rule(
        "coordinates",
        """
        where on/in the/this page/image/picture/scan/sheet/screen/screenshot, whereabouts on/in the/this
        where on the/this document/form/receipt
        exactly/precisely where, where exactly/precisely, show me where, where should/do/must i/we sign/stamp
        welcher stelle, wo genau, wo muss/soll ich unterschreiben, welke plek, waar precies, ou exactement, ou signer
        que parte/lugar/zona del/do documento/formulario, che/quale punto/parte/zona del foglio/documento/modulo
        donde firmo/firmar, onde assino/assinar, dove firmare, 哪个位置, 什么位置, 哪个角, どの位置, どの辺, 어느 위치
        which/what corner/quadrant
        which/what side/part/area/region/half of the/this page/image/scan/photo/picture/sheet
        position/positions/location/locations/located/placed/positioned on/in/within the page/image/screen
        wo auf der/dieser seite, wo im bild, wo auf dem blatt/bild, position auf/im der/bild, welcher ecke
        waar op de/deze pagina/afbeelding/bladzijde, ou sur la/cette page, quel endroit, quel coin
        que parte/lugar/esquina/zona de la pagina/imagen/hoja, que parte/lugar/canto da pagina/imagem/folha
        che/quale punto/parte/angolo della/dell pagina/immagine, где на странице/изображении/картинке/листе
        каком месте/углу, какой части страницы/изображения, gdzie na stronie, sayfanin neresinde
        """,
    ),
    Rule(
        "coordinates",
        "where, wo, waar, ou est/se, donde, onde, dove, где, gdzie, ở đâu, di mana, أين, कहाँ, कहां",
        near="""
        on the/this page, in the/this image, auf der seite, im bild, op de pagina, sur la page, dans l image
        en la pagina/imagen, na pagina/imagem, nella/sulla pagina, nell immagine, на странице/изображении
        na stronie, trên trang, di/pada halaman, في الصفحة, पेज/पृष्ठ पर
        """,
        reach_words=8,
    ),
    Rule("coordinates", "位置, 在哪, 哪里, どこ, 어디, 위치", near=_PAGE, unless="公司, 地址, 会社, 회사"),
    Rule(
        "coordinates",
        """
        position, positions, location, locations, positionen, positie*, emplacement*, posicion*, ubicacion*, posicao
        localizacao, posizion*, положени*, расположени*, 位置, 위치
        """,
        near="""
        each/every/all word*/text/element*/block*/field/character, their/its/exact/precise position*/location*
        normalized, normalised, in/on the/this image/picture/scan, jedes wort*/feld*/element*, elk woord/veld
        chaque mot/champ/element, cada palabra/palavra/campo/elemento, ogni parola/campo/elemento
        каждого слова/поля/элемента, 每个, 각
        """,
        unless="name, job, company, employ*, address, salary",
        reach_words=4,
    ),
    Rule(
        "coordinates",
        """
        locate, localize, localise, pinpoint, detect, segment the/all/each/every, point to/at, outline the/all/each
        lokalisier*, markier*, lokaliseer, detecteer, localisez, detecte, detectez, localiza, detecta, localizza, rileva
        обнаруж*, выдели*, отметь*, 检测, 检出, 标出, 标注, 検出, 탐지, 검출
        """,
        near=f"""{_MARK}
        in the/this image/picture/photo/screenshot, on the/this page, objects, faces, regions, blocks, boxes, elements
        sur la page, dans l image, en la pagina/imagen, na pagina/imagem, nella pagina/immagine, auf der seite, im bild
        на странице/изображении, tables, figures, button*, icon*, all text
        text lines, all, every, 所有, 区域, 領域, 영역
        """,
        unless="extract*, language, markdown, transcrib*, error*, mistake*, 提取, 检测报告, 检测结果",
    ),
    Rule("coordinates", "point to/at, pinpoint", unless="percentage, basis, data, decimal, evidence, this/that point"),
    Rule(
        "coordinates",
        """
        crop, cropping, redact, redaction*, black/blank/blur/white out
        mask, masked, highlight, cut out, cut it/them out
        schwarz*, caviard*, masquer, tachar, ocultar, oscurare, скрыть
        закрас*, 打码, 遮盖, 涂黑, 黒塗り, マスク, 마스킹
        """,
        near="""
        region, regions, area, areas, rectangle*, boxes, where, zone, zones, zona*, bereich*, aree, област*
        区域, 位置, 領域, 範囲, 영역
        """,
        unless="yield*, acre*, hectare*, harvest*, farm*, plant*, key, growth, sales, revenue, concern*, risk*",
        reach_words=8,
    ),
    Rule(
        "coordinates",
        """
        crop the/this/it/out/to, to crop, zuschneid*, ausschneid*, bijsnijd*, recadr*, rogner, recortar, recorta
        recorte, ritagli*, обрежь*, обрезать, вырежи*, przytnij, kirp, 裁剪, 裁切, トリミング, 切り抜, 크롭, 잘라
        """,
    ),
)

_CLICK = """
    click, clicking, tap, tapping, press, hit, push, scroll, scrolling, swipe, drag, hover
    druck, drucke, druk, pression*, presiona*, premi, klick*, anklick*, tippe*, scrolle*
    wische*, klik*, tik, clique*, appuie, appuyez, defil*, clic, pulsa*, toca, toque
    clicar, clicca*, tocca*, scorri*, нажми*, нажать, нажима*, кликн*, клик, щелкн*, прокрут*, tikla*, nhấp, nhấn, bấm
    ketuk, انقر, اضغط, النقر, क्लिक, टैप
    点击, 點擊, 单击, 滑动, 滚动, 按下, クリック, タップ, スクロール, 押, 클릭, 탭, 스크롤, 눌러, 누르, 터치
"""
_ADVERTISING = """
    rate, rates, through, cost, ctr, cpc, impression*, campaign*, conversion*, ad, ads, to pay, klickrate, taux, tasa
    taxa, tasso, 率, 点击量, 次数, クリック数, 클릭수, 클릭률
"""
_SCREEN_CONTROL = (
    Rule(
        "screen_control",
        """
        computer/browser/mobile/phone use agent*/tool*/preview/model, computer use, computer 202*, action space
        gui/ui/browser/browsing/desktop/android/smartphone/web agent/automation/navigation, mobile use
        pyautogui, xdotool, playwright, puppeteer, selenium, appium, adb shell, webdriver
        left/right/double/middle/mouse click, mouse move*/button*/cursor/pointer/down, move the mouse/cursor
        mouse and keyboard, keyboard and mouse, long press, hotkey*, take a/another screenshot, start box
        scroll/swipe up/down/left/right/to/until/through
        on this site/website/app, browser click/navigate/snapshot/type, accessibility tree
        where/what should/do/would/to i click/tap, where to click/tap, click/tap on/the/at/it
        next/previous action/actions, action history, interactive/interactable/clickable element*, ui element*
        press/hit enter/tab/escape, which/what button/icon, virtual machine/desktop with, current screen/screenshot/url
        open the settings/app/browser/menu, open chrome/firefox/safari, browse/browses/browsing the web/internet
        nachste aktion, volgende actie, prochaine action, siguiente/proxima accion, proxima acao, prossima azione
        следующее действие, 下一步动作, 下一步操作, 手机助手, 次の操作, 次のアクション, 다음 동작, 다음 행동
        doppelklick*, mausklick*, mauszeiger, maus und tastatur, dubbelklik*, muis en toetsenbord, klicke, klicken sie
        fais/faites defiler, scrolle, desplazate, scorri, прокрути*
        klik op, clique/cliquez/cliquer sur, haz/haga/hacer clic, clique em/no/na, clicca, fai/fare clic
        кликни*, щелкни*, нажми*, kliknij, tıkla, tıklayın, nhấp vào, انقر, क्लिक करें
        动作空间, 操作空间, 双击, 鼠标, 长按, 请点击
        ダブルクリック, マウス, クリックして, タップして, 마우스, 클릭하, 클릭해
        """,
        unless="price, cost, quantity, how many/much, policy, mg, meeting, minutes, 价格, 单价, 価格, 가격",
        reach_words=4,
    ),
    Rule(
        "screen_control",
        _CLICK,
        near=f"""{_SCREEN}
        button*, icon*, menu, link, element, action, actions, coordinate*, x y, type text, cursor
        schaltflache*, knop, bouton*, boton*, botao, pulsante, кнопк*, przycisk*, dugme*, buton*, nút, tombol, زر, बटन
        按钮, 按鈕, 图标, 操作, ボタン, アイコン, 버튼, 아이콘
        """,
        unless=f"{_ADVERTISING}, press release*/conference",
    ),
    Rule(
        "screen_control",
        """
        dropdown*, drop down, popup*, pop up, cookie banner, dialog, search bar/box/field, address bar, toolbar, taskbar
        sidebar, tab, menu, button, icon, toggle, slider, text/input/username/password field
        settings, app, website, browser
        schaltflache*, menu*, einstellungen, knop, bouton, onglet, parametres, boton, pestana, ajustes, botao, pulsante
        impostazioni, кнопк*, вкладк*, настройки, меню, 按钮, 菜单, 弹窗, 设置, ボタン, メニュー, 設定, 버튼, 메뉴, 설정
        """,
        near="""
        open the, close the, dismiss, select the, choose the, go to, switch to, type in/into/my, enable, disable, log in
        offne, schliesse, wahle, ouvre, ouvrez, ferme, fermez, abre, abra, cierra, feche, apri, chiudi, открой*, закрой*
        выбери*, перейди*, 打开, 关闭, 开启, 開いて, 閉じて, 열어, 닫아
        """,
    ),
    Rule(
        "screen_control",
        "click, tap",
        near="scroll, swipe, drag, hover, wait, type, action*",
        unless=f"{_ADVERTISING}, cash, card, chip",
    ),
    Rule(
        "screen_control",
        """
        control, controls, controlling, operate, operates a/the
        operating a/an/the, automat*, navigat*, interact, interacting, next step
        drive, driving, agent, agente, navig*, naveg*, агент, 智能体, エージェント, 에이전트
        steuer, steuerst, bedien*, bestuur*, controle*, pilote*, controla*, controlli, управля*, steruj*
        操作, 操控, 控制, 下一步, 조작, 제어
        """,
        near=f"""{_SCREEN}
        a/the/my/s computer/phone/smartphone/mouse, computers, chrome, firefox, website*, web, rechner, handy
        ordinateur, ordenador, computador*, celular, компьютер*, телефоном, смартфон*
        电脑, 手机, パソコン, スマホ, 컴퓨터, 스마트폰
        """,
        unless="extract*, upload*, hard drive, who is, 提取, 手机号, 操作员",
        reach_words=5,
    ),
)

_PAGE_LOOK = (
    # Space and type
    Rule(
        "page_look",
        """
        white/negative/empty/blank/free space/spaces/area/areas, whitespace, spacing, kerning, indentation, indented
        line height, double/single/evenly spaced, left/right/top/bottom/page/side/inner/outer/inch margin/margins
        font/text/type/point/letter size/sizes, fontsize, typograph*, typeface*, what/which font/fonts, misaligned
        left/right/center/centre aligned/justified, off center/centre, visual hierarchy/balance, cluttered, cramped
        paper/page/sheet size/dimensions, size paper, text/print too small/tiny/big/large
        paper format, size of the/this paper/page/sheet/font/text, print ready
        seitenrand*, seitenrander*, weissraum, leerraum, zeilenabstand*, schriftgross*, schriftart*, papierformat*
        papiergross*, zentriert, linksbundig*, rechtsbundig*, blocksatz, einruckung*, typogra*, witruimte
        regelafstand, lettergrootte, lettertype*, papierformaat, paginamarge*, kantlijn*, uitlijning, uitgelijnd
        gecentreerd, interligne*, espacement*, espace/espaces blanc*/vide*, taille de/du police/papier/texte
        taille de la police, taille des caracteres, format du/de papier, interlineado, espaciado, espacio* en blanco
        tamano de/del letra/fuente/papel/texto, tamano de la letra/fuente, tipografi*, espacamento*, espaco* em branco
        tamanho da/do fonte/letra/papel, interlinea, spaziatura, spazi* bianc*/vuot*
        dimension* del/dei caratter*/font/foglio, formato della/del carta/foglio
        шрифт*, отступ, отступы, отступов, межстрочн*, выравнивани*, выровнен*, размер*/формат* бумаги/листа/страницы
        поля страницы, ширин* полей, пуст* мест*/пространств*, margines*, czcionk*, interlini*, kenar bosluk*/boslug*
        yazi tipi/boyutu, satir aralig*, cỡ chữ, phông chữ, căn lề, lề trang, khoảng trắng, khổ giấy
        ukuran huruf/font/kertas, spasi, حجم الخط, هوامش الصفحة, الهوامش, تباعد, फॉन्ट, हाशिय*
        边距, 邊距, 留白, 行距, 间距, 間距, 字号, 字体, 字體, 居中, 缩进, 纸张大小, 纸张尺寸
        余白, 行間, 字間, フォント, 文字サイズ, 文字の大きさ, 用紙サイズ, 中央揃え
        여백, 줄 간격, 자간, 글꼴, 폰트, 글자 크기, 용지 크기
        """,
        unless="""
        trim*, strip*, remov*, normali*, collaps*, ignor*
        preserv*, json, markdown, leading, trailing, no/without/extra white*
        written, mentioned, marketing, profit
        """,
    ),
    Rule(
        "page_look",
        "margin, margins, marge, marges, margen, margenes, margem, margens, margine, margini, rand, rander, マージン",
        near="""
        wide, wider, width, narrow*, even, equal, uneven, symmetric*, inch, inches, cm, mm, printing, print, binding
        text, in/into the margin/margins, the/these margins ok/okay/look/correct/right/consistent/too/meet/of/on
        check/measure the margins, big, large, apa, mla, abnt, din, thesis, resume, page, paper
        korrekt, de acordo, breit*, schmal*, gleichmassig*, breed, smal
        brede, larges, largeur, etroit*, gauche, droite, de la page/pagina, ancho*, estrecho*, izquierdo, derecho
        largura, largas, estreit*, esquerda, direita, da/della pagina, larghi, larghezza, strett*, sinistro, destro
        lebar, halaman, ページ, 印刷
        """,
        unless=_FINANCE,
    ),
    Rule("page_look", "поля, полей", near="широк*, узки*, ширин*, отступ*, мм, см, гост*, ровн*, одинаков*"),
    Rule(
        "page_look",
        "font, fonts",
        near="""
        size*, big, bigger, small*, large*, pt, serif, used, same, differ*, consistent*, inconsisten*, mismatch*, match*
        """,
    ),
    Rule(
        "page_look",
        """
        aligned, alignment, centered, centred, line/lines/lined up, overlap*, padding, gap, gaps, distance
        ausgerichtet, ausrichtung, abstand*, afstand, aligne, alignes, alignee*, alignement, centre, alinead*
        alineacion, centrad*, distancia, alinhad*, alinhamento, centralizad*, allineat*, allineamento, centrat*
        distanza, расстояни*, по центру, wyrown*, odleglos*, hizal*, mesafe*, khoảng cách, jarak, المسافة, محاذاة, दूरी
        对齐, 對齊, 距离, 揃, 距離, 間隔, 정렬, 간격, 거리
        """,
        near=f"{_ELEMENT}, columns, edge, edges, lines, properly, evenly, cm, mm, inches, spalten, colonnes, columnas",
        unless="markdown, keep*, preserv*, maintain*, km, miles",
    ),
    Rule(
        "page_look",
        """
        how big/large/wide/tall/far/small/close, size/width/height/dimensions of, measure, bigger, larger, smaller
        too big/small/large/close, wie gross/breit, grosser, kleiner, hoe groot, taille, tamano, tamanho, dimensione
        размер*, 多大, 大小, 尺寸, 大きさ, サイズ, 크기
        """,
        near=f"{_MARK}, font, heading, header, footer, edge, the/this page/image/scan/picture/photo, ruler",
        unless="company, sample, market, according, shown, mentioned",
        reach_words=4,
    ),
    Rule("page_look", "a4, a3, a5, us letter", near="letter, legal, size*, format*, is this/it", unless="price, cell"),
    Rule(
        "page_look",
        """
        out of frame, document/page/edge/edges/corner/corners cut off, how wide/tall is the table/column/box/figure
        how many mm/cm/millimet*/centimet*/inches, scale bar, to scale
        enough room/space, room/space left, fit in/on a/one
        window envelope, bleed area/margin*
        safe area/zone, too dense/crowded/busy/empty/tight, wie viele mm/cm/zentimeter
        combien de mm/cm/centimetres, cuantos mm/cm/centimetros, quantos mm/cm/centimetros, quanti mm/cm/centimetri
        сколько мм/см/сантиметров, 多少厘米, 多少毫米, 比例尺, 何センチ, 何ミリ, 몇 센티
        """,
    ),
    Rule("page_look", "much/percent*/fraction/proportion/share of the/this page/image/sheet"),
    # Layout and design
    Rule(
        "page_look",
        """
        layout, layouts, laid out, seitenlayout*, opmaak, lay out, mise en page, maquetacion, diagramacion, diagramacao
        leiaute, impaginazione, верстк*, макет*, uklad strony/graficzny, sayfa duzen*, bố cục, tata letak
        تخطيط الصفحة, लेआउट, 排版, 布局, 佈局, 版式, レイアウト, 레이아웃
        """,
        unless="""
        preserv*, keep*, maintain*, retain*, respect*, regardless, whatever, vary*, varies, various, different, any
        ignor*, markdown, transcri*, extract*, reading order, beibehalt*, behalte*, behoud*, conserv*, manten*, mantien*
        сохран*, 保留, 保持, 維持, 保っ, 유지
        """,
        reach_words=8,
    ),
    Rule(
        "page_look",
        """
        design, designed, formatting, formatted, gestaltung, ontwerp, diseno, дизайн*, оформлени*
        设计, デザイン, 디자인
        """,
        near="""
        critiq*, criticis*, criticiz*, feedback, rate, review, evaluat*, assess, improve*, professional*, well, poorly
        visual*, think, bewert*, beurteil*, verbesser*, beoordeel, evalu*, amelior*, mejor*, avali*, melhor*, valuta
        miglior*, оцени*, улучш*, 评价, 改进, 建议, 評価, 改善, 평가, 개선
        """,
        unless="json, markdown, study, trial, experiment*, dates, output, designed to, effectiveness",
        reach_words=5,
    ),
    Rule(
        "page_look",
        """
        look/looks professional/polished/crowded/balanced/good/better/nicer/busy/clean/real
        visually appealing/balanced, aesthetic*
        pixel perfect, mockup*, mock up, wireframe*
        react/vue component*, exact/identical/same layout/look/appearance, layout exactly, 美观, 見た目
        """,
    ),
    Rule("page_look", "css, tailwind, figma", unless="candidate*, skill*, know*, experience, no/without css"),
    Rule(
        "page_look",
        """
        recreate, re create, reproduc*, replica*
        clone, rebuild, mimic, looks/look like/identical/exactly/just/the, nachbau*
        nachbild*, namaken, reprodui*, recree*, recrea*, recri*, reproduz*, riproduc*, ricrea*, воспроизвед*, сверста*
        还原, 复刻, 再現, 재현
        """,
        near="html, react, svg, latex, website, webpage, web page, template, design, look, appearance, 网页, 样式",
        unless="markdown, equation*, formula*, tables, text",
        reach_words=8,
    ),
    # Rotation, pixels and the quality of the scan
    Rule(
        "page_look",
        """
        turn this/the page/image before/around/by/left/right, upside down, right side/way up, sideways
        deskew*, skew angle, rotation angle/correction/valid, is rotation
        portrait or/vs landscape, landscape or/vs portrait, in landscape/portrait
        landscape/portrait mode/orientation/format, crooked
        pixel, pixels, pixelated, px, dpi, 150dpi, 200dpi, 300dpi, 600dpi, megapixel*, aspect ratio
        image/scan/photo/picture size/dimensions/width/height/resolution/quality, jpeg/compression artifact*/artefact*
        hochformat, querformat, auf dem kopf, bildgross*, bildqualitat, scanqualitat, bildauflosung, ondersteboven
        beeldkwaliteit, scankwaliteit, staand of liggend, l envers, portrait ou paysage, al reves, pixeles, pixeis
        cabeca para baixo, capovolt*, пиксел*, вверх ногами, piksel*, do gory nogami, điểm ảnh, بكسل, पिक्सेल
        像素, 分辨率, 解析度, 清晰度, 画质, 图片大小, 图片尺寸, 横版, 竖版, 颠倒
        ピクセル, 解像度, 画質, 画像サイズ, 縦向き, 横向き, 逆さ, 픽셀, 해상도, 화질, 이미지 크기, 거꾸로
        """,
        unless=f"{_FALLBACK}, google pixel, price",
    ),
    Rule(
        "page_look",
        """
        rotat*, orientation, oriented, skew*, tilt*, slanted, straight, upright, mirrored, flipped, warped
        gedreht, drehen, drehung, schief, ausrichtung, gedraaid
        scheef, orientatie, pivot*, tourne*, inclin*, de travers
        girad*, girar, rotad*, rotacion*, torcid*, orientacion, orientacao, torta, ruota*, stort*, dritt*, orientamento
        gerade, schrag, криво, ровно, 斜, 비뚤, 삐뚤
        поверн*, поворот*, перевернут*, перекос*, наклон*, ориентаци*, obroc*, orientacj*, dondur*, egik, xoay, nghiêng
        miring, diputar, terbalik, مائلة, تدوير, مقلوبة, घुमा*, तिरछ*, 旋转
        旋轉, 倾斜, 歪, 方向, 回転, 傾, 向き, 회전, 기울, 방향
        """,
        near=f"{_PAGE}, document*, dokument*, документ*, text, degrees, clockwise, 文档, 文書, 문서",
        unless=f"{_FALLBACK}, straight line, pivot table, sexual, employee*, according",
        reach_words=5,
    ),
    Rule(
        "page_look",
        """
        resolution, quality, sharp, sharpness, noise, noisy, contrast, brightness, too dark/bright, shadow*, cropped
        cut off, clear enough, image/scan/photo/picture clear, good enough, suitab*, usable
        readable, legible, lesbar, leesbaar, lisible, legivel, leggibile
        se ve bien, читаем*, 清楚, 読み取れ, rate the/this, acceptable, dark, faded, folds
        creas*, auflosung, qualitat, scharf, resolutie, kwaliteit, scherp, qualite, nettete
        resolucion, calidad, nitid*, resolucao, qualidade, risoluzione, qualita, разрешени*, качеств*, четк*
        rozdzielczos*, jakos*, cozunurlu*, kalite*, độ phân giải, chất lượng, resolusi, kualitas, دقة, جودة, गुणवत्ता
        质量, 清晰, 品質, 鮮明, 품질, 선명
        """,
        near=f"{_PICTURE}, ocr",
        unless=f"{_FALLBACK}, board, extract*, vary*, not readable/legible, high quality, quality control/assurance",
        reach_words=4,
    ),
    Rule(
        "page_look",
        """
        lighting and/or/focus, shaky, verwackelt, 흔들, 抖动, blur, blurry, blurred
        blurriness, out of focus, in focus, glare, overexposed, underexposed, grainy, moire
        legibility, is it/this/everything readable/legible, is the/this document/scan/image/text/page readable/legible
        how readable/legible, readable/legible enough, unscharf*, verschwommen*, wazig*, onscherp*, flou, floue
        borros*, desenfoc*, desfocad*, borrad*, embacad*, sfocat*, sfuocat*, размыт*, нечетк*, блик, блики, rozmaz*
        rozmyt*, nieostr*, bulanik*, bị mờ, buram, ضبابية, धुंधल*, 模糊, 反光, ぼやけ, ピンぼけ, 手ブレ, 흐릿, 흐린
        """,
        unless=_FALLBACK,
        reach_words=9,
    ),
    # Tampering
    Rule(
        "page_look",
        """
        tamper*, forged, forgery, forgeries, counterfeit*, photoshop*, doctored, falsif*, authenticity, deepfake*
        ai generated, image/document/digital forensic*/manipulation, digitally altered/edited/modified/added/inserted
        sign/signs/evidence/traces of edit*/alter*/manipul*/modif*/fraud, spliced, splicing
        retouch*, copy move, liveness
        photocopy or, or a photocopy, photo/picture of a screen/monitor
        original or a/scan/copy, or an original, real one
        as if pasted, look/looks pasted/suspicious/different/off/odd/inconsistent, visual inconsistenc*/anomal*
        someone/somebody/anyone changed/edited/altered/modified, следы монтажа/правки/редактирования, фотомонтаж*
        gefalscht*, falschung*, verfalsch*, manipuliert*, echtheit, vervals*, gemanipuleerd, echtheid, geknoeid
        contrefa*, truque*, authenticite, adulterad*, adulteracao, autenticidad*, contraffa*, manomess*, manomission*
        autenticita, поддел*, подлинн*, фальсиф*, фальшив*, фотошоп*, sfalsz*, falszer*, podrobion*, autentyczn*, sahte*
        tahrif*, giả mạo, làm giả, palsu, dipalsukan, pemalsuan, keaslian
        تزوير, التزوير, مزور, مزورة, تلاعب, जाली, नकली
        छेड़छाड़, 篡改, 竄改, 伪造, 偽造, 造假, 真伪, 真假, 涂改, p图, ps过, ps痕迹, 改ざん, 改竄, 真贋, 위조, 변조, 진위
        """,
        unless="steel, forged parts/products, tamper proof/resistant",
    ),
    Rule(
        "page_look",
        """
        fake, faked, genuine, authentic, real or, legit, legitimate, fraudulent, edited, altered, manipul*, pasted in
        been/was modified/changed, echt, bearbeitet, verandert, bewerkt, nep, authentique, faux, fausse, modifie*
        autentic*, falso, falsa, editad*, alterad*, retocad*, modificat*, alterat*, ritoccat*, отредактир*, редактирова*
        asli, gerçek mi, prawdziw*, настоящ* ли, fabricated, generator, anything suspicious
        diedit, chỉnh sửa, 修改, 编辑过, 是真的, 加工, 編集, 本物, 조작, 편집
        """,
        near=f"{_DOCUMENT}, {_MARK}",
        unless="edited by, who, when, transaction*, verdadero, verdadeiro, vero, vrai, 加工费, 不要修改",
    ),
    Rule(
        "page_look",
        """
        changed, added, inserted, overwritten, erased, edited, altered, modified, geandert, verandert, eingefugt
        gewijzigd, aangepast, modifi*, ajoute*, alterad*, изменен*, исправлен*, 修改, 改动, 書き換え, 修正, 수정
        """,
        near="""
        afterwards, after the fact, after signing/printing, later on
        nachtraglich*, achteraf, apres coup, posteriormente
        a posteriori, задним числом, следы, 痕迹, 事后, 後から, 形跡, 흔적
        """,
    ),
)

RULES = (*_COORDINATES, *_SCREEN_CONTROL, *_PAGE_LOOK)

# Special tokens by which grounding models are asked for boxes or points, such as <|grounding|>, <ref> and <OD>.
GROUNDING_TAG = re.compile(r"<\|?(?:grounding|ref|det|box|quad|point|points|loc|OD|object_ref|REGION)[|>_ \d]")

# Tools and output schemas. Names are written as their words, so "is_rotated" and "isRotated" are both "is rotated".

JSON_TYPES = frozenset("object array string number integer boolean null function".split())
SCHEMA_KEYWORDS = frozenset(
    """
    type name title description properties required items enum const default format strict schema parameters function
    input_schema json_schema additionalProperties anyOf oneOf allOf $ref $defs minimum maximum minItems maxItems
    """.split()
)

# Fields that give a position when one object has them all, alone or as in "start_x" and "x_offset".
FIELDS_OF_A_POSITION = tuple(
    frozenset(group.split())
    for group in ("x y", "x0 y0", "x1 y1", "cx cy", "left top", "top bottom right", "l t r b", "top width height")
)

_FIELDS: dict[Need, str] = {
    "coordinates": "coordinate, coord, rect, rectangle, bounds, quad, poly, vertices, crop box, corners, centroid",
    "page_look": "rotation, rotation degrees, is rotated, skew, is skewed, orientation, alignment, font, sharpness, "
    "is authentic, is genuine, is fake, is edited, is altered, is readable, is legible",
}
FIELD_NEEDS = {name: need for need, names in _FIELDS.items() for name in names.split(", ")}

# A tool drives a screen if it has one of these names, or one of these words in a name that is not a report's.
SCREEN_TOOL_NAMES = frozenset("computer, browser, type text, press key, key press, press button, open app".split(", "))
SCREEN_TOOL_WORDS = frozenset(
    "click tap swipe scroll drag hover mouse keypress hotkey screenshot browser playwright puppeteer gui".split()
)
REPORT_TOOL_WORDS = frozenset("rate rates report stats metrics count analytics parse extract".split())

# So does a tool that offers a choice among these actions, unless "tap" and "swipe" are what one does with a card.
SCREEN_ACTIONS = frozenset("click tap swipe scroll drag hover keypress hotkey screenshot navigate".split())
WAYS_TO_PAY = frozenset("cash card chip contactless".split())

# Sought in a model's name, in lower case.
MODELS: dict[Need, re.Pattern[str]] = {
    "screen_control": re.compile(r"computer-use|ui-?tars|gui-|holo[0-9]|opencua"),
    "coordinates": re.compile(r"chandra|dots[._-]?ocr|docling|mineru|dolphin|florence|molmo"),
    "page_look": re.compile(r"-image\b"),
}

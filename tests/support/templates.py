"""Kinds of page that the ranker was not fitted on, with questions in words that it was not fitted on either.

They share no code with `training/`. Each takes a seeded `random.Random`, and gives lines and answers by question.
"""

SURNAMES = ["Okonkwo", "Lindqvist", "Tanabe", "Moreau", "Petrov", "Castillo", "Haddad", "Nowak"]
CITIES = ["Lisbon", "Oslo", "Nairobi", "Quito", "Hanoi", "Tallinn", "Perth", "Accra"]
MONTHS = ["Jan", "Mar", "May", "Jul", "Sep", "Nov"]


def _person(rng):
    return f"{rng.choice('ABEKLMRT')}. {rng.choice(SURNAMES)}"


def _date(rng):
    return f"{rng.randint(10, 28)} {rng.choice(MONTHS)} {rng.randint(2021, 2029)}"


def _grid(rows, x, y, column_px, row_px):
    cells = ((text, column, row) for row, texts in enumerate(rows) for column, text in enumerate(texts))
    return [(text, x + column_px * column, y + row_px * row) for text, column, row in cells if text]


def boarding_pass(rng):
    """Small captions over large values, side by side."""
    origin, destination = rng.sample(CITIES, 2)
    passenger, flight = _person(rng), f"QX {rng.randint(100, 999)}"
    gate, seat = f"B{rng.randint(1, 40)}", f"{rng.randint(41, 60)}F"
    boards, departs = f"{rng.randint(6, 9)}:{rng.randint(10, 29)}", f"{rng.randint(10, 11)}:{rng.randint(30, 59)}"
    lines = [
        ("BOARDING PASS", 80, 60),
        *_grid([["PASSENGER", "ORIGIN", "DESTINATION"], [passenger, origin, destination]], 80, 220, 520, 50),
        *_grid([["FLIGHT", "GATE", "SEAT", "ZONE"], [flight, gate, seat, str(rng.randint(1, 5))]], 80, 420, 390, 50),
        *_grid([["BOARDING", "DEPARTURE", "CABIN"], [boards, departs, "Economy"]], 80, 620, 520, 50),
        ("Doors close twenty minutes ahead of take-off.", 80, 850),
    ]
    return lines, {
        "Which gate do I go to?": gate,
        "Tell me my seat.": seat,
        "Who is the passenger?": passenger,
        "What time is boarding?": boards,
        "Where is the destination?": destination,
    }


def blood_test(rng):
    """A table whose results stand beside look-alike ranges."""
    names = rng.sample(["Haemoglobin", "Ferritin", "Glucose", "Creatinine", "Sodium", "Albumin", "Bilirubin"], 6)
    results = [f"{value / 10}" for value in rng.sample(range(11, 999), 6)]
    rows = [
        [name, result, "mmol/L", f"{rng.randint(1, 9)} - {rng.randint(20, 99)}"]
        for name, result in zip(names, results, strict=True)
    ]
    patient, collected = _person(rng), _date(rng)
    lines = [
        ("PATHOLOGY", 100, 80),
        *_grid([["Patient", patient], ["Collected", collected], ["Specimen", "Serum"]], 100, 220, 300, 56),
        *_grid([["Analyte", "Result", "Unit", "Reference range"], *rows], 100, 520, 380, 64),
    ]
    return lines, {
        f"What result did {names[1].lower()} give?": results[1],
        f"Give me the {names[4].lower()} result.": results[4],
        f"What reference range applies to {names[2].lower()}?": rows[2][3],
        "When was the sample collected?": collected,
        "Who is the patient?": patient,
    }


def payslip(rng):
    """Two small tables side by side."""
    basic, overtime, bonus, pension, levy, dues = (
        f"{cents / 100:,.2f}" for cents in rng.sample(range(900, 400_000), 6)
    )
    employee, net = _person(rng), f"{rng.randint(4001, 6000):,}.{rng.randint(10, 99)}"
    lines = [
        ("PAY ADVICE", 700, 80),
        *_grid([["Employee", employee], ["Pay period ending", _date(rng)]], 100, 220, 400, 60),
        *_grid(
            [["EARNINGS", ""], ["Basic salary", basic], ["Overtime", overtime], ["Bonus", bonus]], 100, 480, 400, 62
        ),
        *_grid(
            [["DEDUCTIONS", ""], ["Pension", pension], ["Health levy", levy], ["Union dues", dues]], 950, 480, 400, 62
        ),
        *_grid([["NET PAY", net]], 950, 860, 400, 62),
    ]
    return lines, {
        "How much overtime did I earn?": overtime,
        "How much went to my pension?": pension,
        "What is my net pay?": net,
        "What did the bonus amount to?": bonus,
        "Which employee is this for?": employee,
    }


def parcel_label(rng):
    """Keys and values on one line, with two addresses."""
    tracking, weight = f"Tracking: ZX{rng.randint(10**8, 10**9)}", f"Weight: {rng.randint(11, 199) / 10} kg"
    hotline = f"Hotline ({rng.randint(200, 899)}) 555-01{rng.randint(10, 99)}"
    postage, service = f"Postage ${rng.randint(4, 60)}.{rng.randint(10, 99)}", "Service: Overnight"
    addresses = [[_person(rng), f"{rng.randint(2, 90)} Kiln Lane", city] for city in rng.sample(CITIES, 2)]
    lines = [
        *_grid(list(zip(["Return to", *addresses[0]], ["Consignee", *addresses[1]], strict=True)), 80, 80, 800, 46),
        *_grid([[tracking, weight], [service, postage], [hotline, "Keep dry"]], 80, 480, 800, 130),
    ]
    return lines, {
        "Give the tracking code.": tracking,
        "What does the parcel's weight come to?": weight,
        "Which telephone number can I ring?": hotline,
        "How much did mailing it cost?": postage,
        "Which service was used?": service,
    }


def ferry_timetable(rng):
    """Nothing but times, so that only row and column tell them apart."""
    ports = rng.sample(CITIES, 5)
    times = iter(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in rng.sample(range(300, 1400), 15))
    rows = [[port, next(times), next(times), next(times)] for port in ports]
    lines = [("Ferry sailings", 100, 90), *_grid([["Port", "Monday", "Thursday", "Sunday"], *rows], 100, 260, 380, 72)]
    return lines, {
        f"When does the Thursday ferry leave {ports[1]}?": rows[1][2],
        f"What time is the {ports[3]} sailing on Sunday?": rows[3][3],
        f"When is Monday's boat from {ports[4]}?": rows[4][1],
    }


def tenancy_notice(rng):
    """Prose."""
    rent = f"The monthly rent will rise to ${rng.randint(900, 2400):,}.00 for the new term."
    deposit = f"Your deposit of ${rng.randint(300, 800)}.00 remains in a protected account."
    inspection = f"An inspection of the flat is booked for {_date(rng)} in the morning."
    repairs = f"Repairs are handled by {_person(rng)}, the caretaker of the building."
    sentences = [rent, deposit, inspection, repairs]
    rng.shuffle(sentences)
    filler = ["Bicycles may not be left on the stairs or in the hall.", "Bins go out on the evening before collection."]
    paragraphs = [[sentence, rng.choice(filler)] for sentence in sentences]
    lines = [("To our tenants", 120, 120)]
    for number, paragraph in enumerate(paragraphs):
        lines += _grid([[sentence] for sentence in paragraph], 120, 280 + 200 * number, 0, 44)
    return lines, {
        "What will the rent be?": rent,
        "How big is my deposit?": deposit,
        "When do they inspect the flat?": inspection,
        "Who deals with repairs?": repairs,
    }


TEMPLATES = [boarding_pass, blood_test, payslip, parcel_label, ferry_timetable, tenancy_notice]

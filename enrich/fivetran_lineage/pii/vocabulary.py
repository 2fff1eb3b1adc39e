"""The words that name personal data, as patterns over the output of `words_of`."""

import re


def _any(text: str) -> str:
    """Alternatives that stand apart by commas."""
    return "(?:" + "|".join(re.split(r",\s+", text.strip())) + ")"


PERSON = _any("""customer, user, contact, person, people, employee, patient, member, lead,
    recipient, subscriber, (co)?applicant, candidate, student, driver, guest, author, buyer, holder,
    staff, client, owner, worker, agent, manager, supervisor, recruiter, interviewer, committer,
    requester, requestor, submitter, assignee, reporter, reviewer, approver, creator, sender,
    payer, payee, beneficiary, (co)?borrower, cosigner, guarantor, insured, claimant,
    policyholder, passenger, traveler, traveller, rider, courier, attendee, participant,
    respondent, voter, donor, volunteer, tenant, resident, spouse, partner, guardian, mother,
    father, child, dependent, kin, doctor, physician, nurse, practitioner, teacher, instructor,
    tutor, rep, representative, salesperson, assistant, caller, visitor, shopper, winner, runner,
    athlete, player, signer, signatory, referrer, referee, technician, prospect, individual,
    profile, payroll, hire, cashier, organizer, invitee, consignee, subject, sponsor, champion,
    parent(?= (first|last|guardian)), provider(?= (first|last)), prescriber, surgeon, therapist,
    coach, advisor, adviser, mentor, interviewee, witness, heir, founder, ceo, director, officer,
    purchaser, receiver, payor, debtor, cardholder, alumn(i|us), pupil,
    learner, enrollee, contractor, operator(?= (first|last|full)), moderator, speaker, commenter""")
#: Tables of which a row is about one person, and whose own name is not that person's.
ABOUT_A_PERSON = _any("""application, response, survey, booking, reservation, encounter, visit,
    enrollment, enrolment, registration, signup, submission, check, verification, screening,
    demographic, admission, claim, policie, loan, household, identitie, answer, offer""")
#: Tables in which a plain word such as `number` is of a card or a bank account.
MEANS_OF_PAYMENT = _any("card, bank account, payment method, payment source, mandate")
OF_PAYMENT = _any("fingerprint, ^number, ^token, expiry, expiration( date| month| year)?, ^bin")
#: In these an account is a customer or a line of the books, and no bank account.
BOOKS = _any("^account, ^accounts, gl, ledger, journal, chart of")
#: What has an address or a telephone, and is no person.
NOT_A_PERSON = _any("""company, store, shop, warehouse, depot, clinic, hospital, facility, branch,
    venue, hotel, restaurant, organi[sz]ation, org, supplier, vendor, merchant, school, plant,
    factory, headquarter, hq, station, airport,
    place(?! of birth)(?<!birth place), center, centre, site, pharmacy, carrier,
    employer, product, item, server, host, gateway, memory, contract, service, office, campus,
    location(?! (latitude|longitude|coordinates|geo)), campaign, ad, job, posting, species, pet,
    animal, vehicle, repo, repository, brand, team, department, project, file, database""")
#: What has a nickname or a full name of its own, which is never a person's.
NAMED_THING = _any("""plan, price, product, sku, coupon, tier, repo, repository, repositorie,
    project, campaign""")
#: Tables of which a row is about someone's health.
MEDICAL = _any("""patient, encounter, claim, clinical, medical, vital, admission, prescription,
    diagnos[ei]s, lab, ehr, emr, observation""")

#: These name the data only at the end of a name: `email_opt_in` is about an address, and not one.
LAST_WORDS = {
    "ip_address": _any("ip, ip address, ipv [46]( address)?, remote address, forwarded for"),
    "device_id": _any("""mac address, imei, imsi, iccid, idfa, idfv, gaid, a?aid, adid, madid, udid,
        (device|cookie|advertising|android|anonymous|visitor|pseudo|browser) (id|uuid|identifier),
        (device|push|fcm|apns) token, (device|browser) fingerprint, ga client id, fb[pc],
        cookie"""),
    "email": _any("""e ?mail( address| id)?, mail address, ^mail, em(?= hash| sha),
        (cc|bcc|from|reply to|recipient|sender|^to) address"""),
    "phone": _any("""phone, mobile, cell number, ^cell, msisdn, fax, landline, whats ?app, e 164,
        (from|to|callback|caller|callee|called|calling|dialed|contact|sms) number, caller id,
        cellular, pager, ani, (home|work|personal|manager|contact|customer) cell"""),
    "national_id": _any("""ssn, social security, social insurance, passport( id)?,
        (national|tax|taxpayer|government|govt?|citizen|voter|state issued) (id|identifier),
        (national|tax|taxpayer|personal) (identity|identification), (national|tax|tax file) number,
        national insurance, driv(er|ers|ing) license, driver s license, id card number,
        (dl|ni|nhs|medicare|medicaid|visa|document|identity|pan card) number, ^id number, nino, sin,
        i?tin, bsn, nric, tfn, cpf, curp, dni, nif, nie, pesel, aadhaa?r, personnummer,
        codice fiscale, steuer id, sozialversicherungsnummer, (license|number) plate, ppsn?, rfc,
        (known traveler|redress|green card|alien registration|work permit|residence permit) number,
        (passport|permit|id document) (mrz|scan|image),
        (emirates|hk|military|state|resident) id"""),
    "payment": _any("""(credit|debit) card, (card|cc) (number|fingerprint|token), pan,
        last (4|four)( digits)?, card (expiry|expiration|exp)( date| month| year)?,
        exp (month|year), cv[vc], iban, bban, clabe, bsb, bank account, ^account number,
        (deposit|checking|savings|beneficiary|payee|payout|ach|debit) account number, cardnumber,
        (routing|aba)( transit)? number, sort code, wallet address, upi id"""),
    "credential": _any("""password( salt| digest| reset token| token| hint)?, private key,
        (api|secret|access|encryption) key, secret, security (answer|question), pin,
        (access|refresh|auth|authentication|session|api|oauth|bearer|reset|remember|id) token,
        (confirmation|unlock|verification|magic link|invite|invitation|login) token, t?otp( seed)?,
        (backup|recovery|otp|mfa) code, jwt, (seed|recovery) phrase, session cookie"""),
    "online_id": _any("""user name, login( name)?$, (user|community) nick name, gamer ?tag,
        (linkedin|twitter|facebook|instagram|github|slack|discord|skype|telegram|tiktok|wechat|social),
               (linkedin|twitter|facebook|instagram|github|slack|discord|skype|telegram|tiktok|wechat|social)\
(?: profile)? (url|handle|id|profile|tag|link), ^(linkedin|twitter|facebook|instagram|skype)$,
        (avatar|gravatar|selfie|headshot|profile (photo|picture|image|pic))( url| uri| link)?,
        profile url, personal (website|site|blog)( url)?, (psn|steam|xbox|apple|zoom) id"""),
    "birth_date": _any("""birth (date|day|year|month), (date|year|day|month) (of |de )?birth,
        born( on| at)?, age (group|band|range|bracket)"""),
    "name": _any(f"""(first|last|middle|given|family|full|maiden|nick|preferred|birth) name,
        (middle|first|last) initial, name (first|last|middle|given|family|full|on card),
        {PERSON}s?( display| legal)? name, contact person, next of kin, emergency contact,
        (by|ship to|bill to|billing|shipping|billing details|address|card|traits|supplied) name,
        (real|former|christian|chosen|married|alias|delivery|signature) name, signed by,
        name on (the )?(account|passport|id|license|document), ^[fl]n(?= hash| sha)"""),
    "address": _any("""street( name)?, address( line)?, (add|address) line, postal( code)?,
        post code, (house|apartment|apt|flat) number, apartment, po box,
        (address|home|mailing|billing|shipping|residence|delivery|other|ship to|bill to) city,
        city of residence"""),
    "location": _any("""latitude, longitude, geo ?hash, gps( coordinates| location)?, coordinates,
        geo ?location, geo point, (home|last known|current|precise) location,
        what 3 words, latlng, latlon"""),
    "financial": _any("""salary, wages?, (base|gross|net|annual|hourly|overtime|take home) pay,
        pay rate, compensation, (credit|fico|bureau|vantage) score, fico, net worth, debt to income,
        garnishments?, (ytd|gross|taxable) earnings, (signing|sign on|annual|target) bonus, dti,
        (federal|state) (tax )?with(held|holding), (retirement|pension|401 k) contribution,
        severance( pay)?, alimony, child support, (equity|stock|rsu) grant, take home,
        (household|annual|monthly|gross|personal|yearly|declared)( gross)? (income|inc)"""),
    "demographic": _any("""gender( identity)?, sex( at birth)?, pronouns?, nationality, citizenship,
        (marital|civil|veteran|immigration|relationship) status, (place|country|city) of birth,
        birth ?(place|country|city), (veteran|military|visa|residency|parental|refugee) status,
        (native|first) language, mother tongue, number of (children|dependents)"""),
}
#: These count anywhere in a name, and even as a yes or no: `is_pregnant` is health data.
ANY_WORDS = {
    "criminal": _any("""criminal, convict(ion|ions|ed), arrest(s|ed)?, felon(y|ies), parole, dui,
        misdemeanou?rs?, offen[cs]es?, offender, incarcerat\\w+, prison, probation officer, mugshot,
        (dbs|crb|police|background check) (disclosure|check|result|record|clearance)"""),
    "sexuality": _any("sexual\\w*, lgbt\\w*, sex life, interested in gender, transgender"),
    "genetic": _any("""genetic, genotypes?, genom(e|ic), haplo\\w+, karyotype, polygenic, dna, brca,
        gene, alleles?, snps?"""),
    "biometric": _any("""biometrics?, voice ?print, retina\\w*, iris (scan|code|template|hash),
        (face|facial|voice|palm|fingerprint) (embedding|template|scan|geometry|vector|print|image),
        fingerprint (minutiae|template|scan|image), (thumb|face) ?print, (palm|finger) vein,
        (face|facial) (encoding|descriptor|signature), gait, keystroke (dynamics|pattern)"""),
    "health": _any("""diagnos[ie]s, diagnosed, dx, icd, cpt, snomed, medications?, prescriptions?,
        rx, allerg(y|ies), disabilit(y|ies), blood (type|group|pressure|glucose|sugar), bmi,
        pregnan\\w+, hiv, diabet\\w+, smok(er|ing status), tobacco use\\w*, symptoms?, mrn,
        vaccin\\w+, immuni[sz]ations?, (medical|health) (record|conditions?|history|notes?),
        mental health, chronic conditions?, (drug|covid|lab) (test )?results?, wheelchair, systolic,
        diastolic, heart rate, hba 1 c, cholesterol, chief complaint, clinical notes?, dosage,
        sick leave, medical leave, phq, diag, maternity, fmla, comorbidit\\w+,
        illness, injur(y|ies),
        disease, psychiatr\\w+, therapy, surgery, cancer, asthma, a 1 c, spo 2, menstrua\\w+, iep,
        gestation\\w*, (substance|alcohol|drug) (use|abuse), impairments?, prognosis, drg, hcpcs,
        (pre ?existing|underlying) conditions?, cause of death, special needs,
        accommodation needs"""),
    "financial": _any("bankruptc(y|ies)"),
    "ethnicity": _any(
        "ethnic\\w*, racial, hispanic, latino, caste, indigenous, aboriginal, tribal"
    ),
    "religion": _any("religio(n|us), faith, konfession, church (tax|member\\w*), baptism"),
    "politics": _any("""political, party (affiliation|membership|registration|preference),
        registered party, voted for, vot(e|ing) (intention|choice|preference|history)"""),
    "trade_union": _any(
        "(trade|labou?r) union, union (member\\w*|dues|affiliation|status|name|local)"
    ),
}
#: These name the data only in a table of people.
OF_PEOPLE = {
    "name": _any("^name, display name, legal name, ^initials"),
    "online_id": _any("screen name, handle, (photo|picture|image) url, ^photo, ^picture"),
    "birth_date": _any(f"^age( years)?, {PERSON} age, age at \\w+"),
    "address": _any("^city"),
    "financial": _any("income, bonus, earnings, (hourly|daily|pay) rate, debt, assets, savings"),
    "ethnicity": _any("race( category| group)?, ancestry"),
    "sexuality": _any("orientation"),
    "politics": _any("^party"),
    "religion": _any("denomination"),
}
#: These name health data only in a medical table.
OF_MEDICINE = _any("""procedure, treatment, condition, drug( name)?, ndc, loinc, dose, weight( kg)?,
    height( cm)?, pulse, glucose, temperature, (test )?result, visit reason, reason for visit,
    hemoglobin, creatinine, oxygen saturation, respiratory rate,
    (discharge|progress) (summary|note)""")

#: What may follow the data's name and leave it that data.
HARMLESS_ENDING = _any("""\\d+, number, code, value, text, string, str, raw, clean(ed)?,
    lower(case)?, upper, normali[sz]ed, formatted, full, list, array, json, hash(ed)?, md, sha,
    enc(rypted)?,
    masked, digest, primary, secondary, alt, alternate, home, work, personal, mobile, other, old,
    new, previous, original, current, local, last, first, four, digits, amount, usd, eur, gbp,
    cents, annual, monthly, band, bracket, description, v, e, line, one, two,
    kana, plus, mg, dl, mmol,
    l, kg, lbs, cm, bpm, ytd, yearly, range, private, business, verified value, plain, canonical""")
#: A name that starts so is a flag or a sum.
FLAG_OR_SUM = _any("""is, has, was, can, allow(s|ed)?, accepts?, send, show, use, require[sd]?,
    total, count, number of, number, n, avg, average, sum, median, pct, percent, do not, unique,
    distinct, days since""")
#: With these a name is about the process around a special category, and about no person.
PAPERWORK = _any("""policy, (email|form|letter|note) template,
    template (id|name), version, rate(?<!heart rate), percent, pct, total, ads?,
    system, vendor, program, algorithm, enabled, consent,
    count(?<!felony count)(?<!conviction count)""")
#: Free text and documents may hold anything.
FREE_TEXT = _any("""notes?, comments?, remarks?, message, body, bio, about, feedback, transcript,
    payload, answer, signature, user agent, name, memo""")

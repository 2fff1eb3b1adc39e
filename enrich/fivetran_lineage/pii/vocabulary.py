"""The words that name personal data, as patterns over the output of `words_of`."""

import re


def _any(text: str) -> str:
    """Alternatives that stand apart by commas."""
    return "(?:" + "|".join(re.split(r",\s+", text.strip())) + ")"


PERSON = _any("""customer, user, contact, person, people, employee, patient, member, lead,
    recipient, subscriber, (co)?applicant, candidate, student, driver, guest, author, buyer, holder,
    staff, client, owner, worker, agent, manager, supervisor, recruiter, interviewer, committer,
    requester, requestor, submitter, assignee, reporter, reviewer, approver, creator, sender, payer,
    payee, beneficiary, (co)?borrower, cosigner, guarantor, insured, claimant, policyholder,
    passenger, traveler, traveller, rider, courier, attendee, participant, respondent, voter, donor,
    volunteer, tenant, resident, spouse, partner, guardian, mother, father, child, dependent, kin,
    doctor, physician, nurse, practitioner, teacher, instructor, tutor, rep, representative,
    salesperson, assistant, caller, visitor, shopper, winner, runner, athlete, player, signer,
    signatory, referrer, referee, technician, prospect, individual, profile, payroll, hire, cashier,
    organizer, invitee, consignee, subject, sponsor, champion, parent(?= (first|last|guardian)),
    provider(?= (first|last)), prescriber, surgeon, therapist, coach, advisor, adviser, mentor,
    interviewee, witness, heir, founder, ceo, director, officer, purchaser, receiver, payor, debtor,
    cardholder, alumn(i|us), pupil, giver, follower, bidder, inviter, learner, enrollee, contractor,
    operator(?= (first|last|full)), moderator, speaker, commenter""")
#: Tables of which a row is about one person, and whose own name is not that person's.
ABOUT_A_PERSON = _any("""application, response, survey, booking, reservation, encounter, visit,
    enrollment, enrolment, registration, signup, submission, check, verification, screening,
    demographic, admission, claim, policie, loan, household, identitie, answer, offer, eeoc?,
    personal, diversity""")
#: Tables in which a plain word such as `number` is of a card or a bank account.
MEANS_OF_PAYMENT = _any("card, bank account, payment method, payment source, mandate")
OF_PAYMENT = _any("""fingerprint, ^number, token( id)?, expiry, expiration( date| month| year)?,
    ^bin, (first|last) (6|six|2|two)""")
#: In these an account is a customer or a line of the books, and no bank account.
BOOKS = _any("^accounts?, gl, ap, ar, ledger, journal, chart of, (expense|income) account")
#: What has an address or a telephone, and is no person.
NOT_A_PERSON = _any("""compan(y|ie), subsidiar(y|ie), store, shop, warehouse, depot, clinic,
    hospital, facilit(y|ie), branch, venue, hotel, restaurant, organi[sz]ation, org, supplier,
    vendor, merchant, school, plant, factory, headquarter, hq, station, airport,
    place(?! of birth)(?<!birth place), center, centre, site, pharmacy, carrier, employer, product,
    item, server, host, gateway, memory, contract, service, office, campus,
    location(?! (latitude|longitude|coordinates|geo)), campaign, ad, job, posting, species, pet,
    animal, vehicle, repo, repository, brand, team, department, project, file, database,
    (support|descriptor)(?= (address|phone)), bank(?= (address|street|city|postal|phone))""")
#: In a description, these make an address or a telephone no person's.
BUSINESS = _any("""company, organi[sz]ation, business, store, shop, warehouse, vendor, supplier,
    office, subsidiary, merchant""")
#: These may have an email address, and their name is still their own.
NAMED_FOR_ITSELF = _any("""property, attribute, field, account, business, group, queue, list, inbox,
    mailbox, channel, template, form, app, application, integration, event, flow, rule, report,
    domain, subsidiary, location, order, invoice, checkout, ticket, case, deal, opportunity, task,
    email, message, alert, survey, workspace, program, entity, method""")
#: What has a nickname or a full name of its own, which is never a person's.
NAMED_THING = _any("""plan, price, product, sku, coupon, tier, repo, repository, repositorie,
    project, campaign, department, class, classe, classification, categor(y|ie), period, calendar,
    subsidiar(y|ie), location, item, team, group, folder, table, role""")
#: Tables of which a row is about someone's health.
MEDICAL = _any("""patient, encounter, claim, clinical, medical, vital, admission, prescription,
    diagnos[ei]s, lab, ehr, emr, observation""")

#: A count, and yet of one person's family.
DEPENDENTS = r"number of (?:\w+ ){0,2}(?:children|dependents|kids)"
#: What may stand between a person and their name.
_OF_A_NAME = _any("s, display, legal, details?, info, information, data, public, local, formatted")

#: These name the data only at the end of a name: `email_opt_in` is about an address, and not one.
LAST_WORDS = {
    "ip_address": _any("""ip, ip address, ipv [46]( address)?, remote address, forwarded for,
        ip (at |of |on )?(sign ?up|opt( in)?|registration|login|creation)"""),
    "device_id": _any("""mac address, imei, imsi, iccid, idfa, idfv, gaid, a?aid, adid, madid, udid,
        (device|cookie|advertising|android|anonymous|visitor|pseudo|browser) (id|uuid|identifier),
        (device|push|fcm|apns) token, (device|browser) fingerprint, ga client id, fb[pc], cookie,
        user agent( header)?, ^ua string, (device|hardware) serial, device session id"""),
    "email": _any("""e ?mail( address| id)?, mail address, ^mail, em(?= hash| sha),
        (?<!ship )(?<!bill )(?<!sold )(?<!remit )(?<!pay )(?<!deliver )\
(cc|bcc|from|reply to|recipient|sender|to) address, ^bcc, ^reply to,
        e ?mail (to|from|cc|bcc)"""),
    "phone": _any("""phone, mobile, cell number, ^cell, msisdn, fax, landline, whats ?app, e 164,
        (from|to|callback|caller|callee|called|calling|dialed|contact|sms) number,
        caller id(?! value), cellular, pager, ani,
        (home|work|personal|manager|contact|customer) cell"""),
    "national_id": _any("""ssn, social security, social insurance, passport( id)?,
        (national|tax|taxpayer|government|govt?|citizen|voter|state issued) (id|identifier),
        (national|tax|taxpayer|personal) (identity|identification), (national|tax|tax file) number,
        national insurance, driv(er|ers|ing) license, driver s license, id card number,
        (dl|ni|nhs|medicare|medicaid|visa|document|identity|pan card) number, ^id number, nino, sin,
        i?tin, bsn, nric, tfn, cpf, curp, dni, nif, nie, pesel, aadhaa?r, personnummer,
        codice fiscale, steuer id, sozialversicherungsnummer, (license|number) plate, ppsn?,
        (known traveler|redress|green card|alien registration|work permit|residence permit) number,
        (passport|permit|id document) (mrz|scan|image),
        (emirates|hk|military|state|resident) id"""),
    "payment": _any("""(credit|debit) card, (card|cc) (number|fingerprint|token), pan,
        last (4|four)( digits)?, first (6|six)( digits)?, card (bin|mask),
        (card|cc) (expiry|expiration|exp)( date| month| year)?, exp (month|year), cv[vc], iban,
        bban, clabe, bsb, bank account, ^account number,
        (deposit|checking|savings|beneficiary|payee|payout|ach|debit) account number, cardnumber,
        (bank( \\w+)?|ach) account number, (bank|issuer) identification number, aba code,
        paypal (baid|account|payer id), (routing|aba)( transit)? number, sort code, wallet address,
        upi id"""),
    "credential": _any("""password( salt| digest| reset token| token| hint)?, private key,
        (api|secret|access|encryption) key, secret, security (answer|question), pin,
        (access|refresh|auth|authentication|session|api|oauth|bearer|reset|remember|id) token,
        (authenticity|csrf|security|password) token,
        (confirmation|unlock|verification|magic link|invite|invitation|login) token, t?otp( seed)?,
        (backup|recovery|otp|mfa) code, jwt, (seed|recovery) phrase, session cookie"""),
    "online_id": _any("""user name, (?<!last )(?<!first )(?<!failed )login( name| id)?$,
        (user|community) nick name, gamer ?tag,
        (linkedin|twitter|facebook|instagram|github|slack|discord|skype|telegram|tiktok|wechat|social),
               (linkedin|twitter|facebook|instagram|github|slack|discord|skype|telegram|tiktok|wechat|social)\
(?: profile)? (url|handle|id|profile|tag|link), ^(linkedin|twitter|facebook|instagram|skype)$,
        (avatar|gravatar|selfie|headshot|profile (photo|picture|image|pic))( url| uri| link)?,
        sys (created|updated) by, social (media|network) (address|url|link|handle|profile|account),
        profile url, personal (website|site|blog)( url)?, (psn|steam|xbox|apple|zoom) id"""),
    "birth_date": _any(f"""birth (date|day|year|month), (date|year|day|month) (of |de )?birth,
        born( on| at)?, age (group|band|range|bracket), age of (the )?{PERSON}"""),
    "name": _any(f"""(first|last|middle|given|family|full|maiden|nick|preferred|birth) name,
        (middle|first|last) initial, name (first|last|middle|given|family|full|on card),
        {PERSON}s?( {_OF_A_NAME})* name, name of (the )?{PERSON}, contact person, next of kin,
        emergency contact,
        (first|last|middle|full) name (local|native|latin|kanji|romanized|phonetic),
        (by|(ship|bill|sold|deliver) to|billing|shipping|mailing|address|card)( {_OF_A_NAME})* name,
        (real|former|christian|chosen|married|alias|delivery|signature|traits|supplied) name,
        (verified|unverified|printed|embossed|signed|personal|on check) name, signed by, addressee,
        (ach|bank( transfer)?|checking|savings) account name,
        name on (the )?(account|passport|id|license|document), ^[fl]n(?= hash| sha)"""),
    "address": _any("""street( name)?, address( line)?, (add|address) line, postal( code)?,
        post code, (house|apartment|apt|flat) number, apartment, po box,
        (address|home|mailing|billing|shipping|residence|delivery|other|ship to|bill to) city,
        city of residence"""),
    "location": _any("""latitude, longitude, geo ?hash, gps( coordinates| location)?, coordinates,
        geo ?location, geo point, (home|last known|current|precise) location, what 3 words, latlng,
        latlon"""),
    "financial": _any("""salary, wages?, (base|gross|net|annual|hourly|overtime|take home) pay,
        pay rate, compensation( basis)?, salary and \\w+, (credit|fico|bureau|vantage) score, fico,
        net worth, debt to income, garnishments?, (ytd|gross|taxable) earnings,
        (signing|sign on|annual|target) bonus, dti, (federal|state) (tax )?with(held|holding),
        (retirement|pension|401 k) contribution, severance( pay)?, alimony, child support,
        (equity|stock|rsu) grant, take home,
        (household|annual|monthly|gross|personal|yearly|declared)( gross)? (income|inc)"""),
    "demographic": _any(f"""gender( identity)?, sex( at birth)?, pronouns?, nationality,
        citizenship, (marital|civil|veteran|immigration|relationship) status,
        (place|country|city) of birth, (region|state|province|town) of birth, native region,
        (work|employment) authori[sz]ation, birth ?(place|country|city),
        (veteran|military|visa|residency|parental|refugee) status, (native|first) language,
        mother tongue, {DEPENDENTS}"""),
    "personal": _any("""date of death, death date, (resume|cv)( file)?( download)? (url|link),
        (customer|user|email|electronic|e|handwritten|signer|employee|recipient) signature,
        signature (image|url|file)"""),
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
        sick leave, medical leave, phq, diag, maternity, fmla, comorbidit\\w+, illness,
        injur(y|ies), disease, psychiatr\\w+, therapy, surgery, cancer, asthma, a 1 c, spo 2,
        menstrua\\w+, iep, gestation\\w*, (substance|alcohol|drug) (use|abuse), impairments?,
        prognosis, drg, hcpcs, (pre ?existing|underlying) conditions?, cause of death,
        special needs, accommodation needs, medical exam\\w*, c(a?esarean| section), stillbirth,
        miscarriage, (previous|live) births"""),
    "financial": _any("bankruptc(y|ies)"),
    "demographic": _any("""hukou(?! postal), (is|protected) (a )?veteran, is (married|male|female),
        single parent, visa sponsorship, authori[sz]ed to (live |and )*work"""),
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
    "name": _any("^name, display name, legal name, ^initials, ^alias"),
    "online_id": _any("screen name, handle, (photo|picture|image) url, ^photo, ^picture"),
    "birth_date": _any(f"^age( years)?, {PERSON} age, age at \\w+"),
    "national_id": _any("rfc"),
    "address": _any("city, town, hometown"),
    "personal": _any("^signature, ^resume, ^cv"),
    "financial": _any("income, bonus, earnings, (hourly|daily|pay) rate, debt, assets, savings"),
    "ethnicity": _any("race( category| group)?, ancestry"),
    "sexuality": _any("orientation"),
    "politics": _any("^party"),
    "religion": _any("denomination"),
}
#: An id or a label of one of these says what the value itself does.
CODED = _any("""gender( identity)?, sex, pronouns?, nationality, citizenship, race, ancestry,
    denomination, (marital|civil|veteran|immigration|military|visa|residency) status,
    (country|place) of birth, birth (country|place), (native|first) language,
    salary (band|range)""")
CODE = _any("id, key, type, status, category, group, label, name, message, option, selection")
#: In a table that is named for some data, these columns are that data.
GENERIC = _any("value, number, address, text, url, link, handle, code, description, name")
GENERIC_FOR = {
    "email": ("value", "address"),
    "phone": ("value", "number"),
    "address": ("value",),
    "name": ("value", "name"),
    "ip_address": ("value", "address"),
    "device_id": ("value",),
    "online_id": ("value", "address", "url", "link", "handle"),
    "national_id": ("value", "number"),
    "payment": ("value", "number"),
    "credential": ("value",),
}
#: What a description means as personal data even where it names no person.
PLAIN_IN_PROSE = _any("""e-?mail address, (tele)?phone number, mobile number, fax number,
    ip address, (street|postal|mailing|billing|shipping|home) address, (postal|zip) code,
    (first|last|middle|given|family|maiden) name, surname, date of birth, user[ -]agent( string)?,
    (social security|passport|credit card|bank account) number""")
#: A name that ends so tells of some data, and does not hold it.
ABOUT = _any("""id, sid, uuid, key, type, kind, status, state, count, at, date, time, timestamp,
    flag, index, source, method, format, domain, country, region, verified, valid, enabled,
    check""")
#: These name health data only in a medical table.
OF_MEDICINE = _any("""procedure, treatment, condition, drug( name)?, ndc, loinc, dose, weight( kg)?,
    height( cm)?, pulse, glucose, temperature, (test )?result, visit reason, reason for visit,
    hemoglobin, creatinine, oxygen saturation, respiratory rate,
    (discharge|progress) (summary|note)""")

#: What may follow the data's name and leave it that data.
HARMLESS_ENDING = _any("""\\d+, number, code, value, text, string, str, raw, clean(ed)?,
    lower(case)?, upper, normali[sz]ed, formatted, full, list, array, json, hash(ed)?, md, sha,
    enc(rypted)?, mask(ed)?, digest, primary, secondary, alt, alternate, home, work, personal,
    mobile, other, old, new, previous, original, current, local, last, first, four, digits, amount,
    usd, eur, gbp, cents, annual, monthly, band, bracket, description, v, e, line, one, two, kana,
    plus, mg, dl, mmol, l, kg, lbs, cm, bpm, ytd, yearly, range, private, business, verified value,
    plain, canonical""")
#: These endings are not harmless after all.
BESIDE_THE_DATA = _any("""e ?mail (text|code|description|json), (card|account|number) amount,
    (phone|mobile) (area|country|dial) code, (support|no reply|noreply) e ?mail( address)?""")
#: In a table of these, `from` and `to` are addresses of that class.
SENT_TO = {"email": _any("e ?mail, mail"), "phone": _any("call, sms, mms, voicemail, fax")}
#: A name that starts so is a flag or a sum.
FLAG_OR_SUM = _any("""is, has, was, can, allow(s|ed)?, accepts?, send, show, use, require[sd]?,
    total, count, number of, number, n, avg, average, sum, median, pct, percent, do not, unique,
    distinct, days since, time (to|since), no of, any""")
#: So is a name with one of these anywhere.
ASKS = _any("""has, have, (?<!what )is, opt(ed|s)? (in|out), do not, accepts, number of,
    count of""")
#: With these a name is about the process around a special category, and about no person.
PAPERWORK = _any("""policy, (email|form|letter|note) template, template (id|name), version,
    rate(?<!heart rate), percent, pct, total, ads?, system, vendor, program, algorithm, enabled,
    consent, requirement, (created|updated|modified|changed|synced) (at|on|by|date|time),
    count(?<!felony count)(?<!conviction count)""")
#: Free text and documents may hold anything.
FREE_TEXT = _any("""notes?, comments?, remarks?, message, body, bio, about, feedback, transcript,
    payload, answer, signature, user agent, name, memo""")

"""What the words of column names usually mean, in English. All words are in the singular."""

#: A word, then its usual short forms. A short form may stand for several words.
_SHORT_FORMS = """
    account: acct acc acnt | account payable: ap | account receivable: ar | acquisition: acq
    actual: act | address: addr adr | adjustment: adj | advertising: ad adv | amount: amt
    annual: ann | application: app appl | approval: appr | authorization: auth | available: avail
    average: avg | balance: bal | birth date: dob birthday | business: biz bus | calendar: cal
    category: cat ctg | center: ctr cntr centre | channel: chnl | charge: chg | check: chk cheque
    code: cd cde | color: colour | comment: cmt | company: co cmpny | configuration: config cfg
    corporate: corp | count: cnt ct num | country: ctry cntry | credit: cr | currency: ccy cur curr
    current: cur curr | customer: cust cst | date: dt dte | debit: dr | delivery: dlv del
    department: dept dpt | description: desc descr dsc | destination: dest | detail: dtl
    diagnosis: dx diag | discount: disc | division: div | document: doc | duration: dur
    effective: eff | employee: emp empl ee | estimated: est | exchange: exch fx xchg
    expense: exp | expiration: exp expiry | first name: fname | fiscal year: fy | flag: flg
    forecast: fcst | foreign exchange: fx | frequency: freq | general ledger: gl | group: grp
    header: hdr | history: hist | hour: hr | identifier: id ident | indicator: ind
    information: info | insurance: ins | interest: int | inventory: inv invt | invoice: inv invc
    item: itm | language: lang | last name: lname | latitude: lat | length: len | level: lvl
    license: lic licence | line: ln | location: loc | longitude: lon lng | management: mgmt
    manager: mgr | manufacturer: mfr mfg | market: mkt | marketing: mkt mktg | maximum: max
    member: mbr | message: msg | minimum: min | minute: min | month: mo mth mon
    month to date: mtd | name: nm | number: no nr nbr num | opportunity: opp oppty | order: ord
    organization: org organisation | original: orig | package: pkg | patient: pat pt
    payment: pmt pymt pmnt pay | percent: pct perc percentage | period: prd | phone: ph tel
    point: pt pts | postal code: zip zipcode postcode | prescription: rx | previous: prev
    price: prc px | product: prod prd | project: proj | promotion: promo | purchase order: po
    quantity: qty | quarter: qtr | reason: rsn | receivable: recv rcvbl | record: rec
    reference: ref | region: rgn reg | representative: rep | request: req | return: rtn ret
    revenue: rev | sale order: so | second: sec | segment: seg | sequence: seq | service: svc srv
    source: src | standard: std | state: st | status: sts stat | street: st | subscription: sub
    supplier: supp | system: sys | telephone: tel | termination: term | time: tm
    timestamp: ts tstamp dttm | total: tot ttl | transaction: txn trx tx trans tran | type: typ
    user: usr | value: val | vendor: vend vndr | version: ver | volume: vol | warehouse: wh whse
    overtime: ot | through: thru | week: wk | weight: wt wgt | year: yr | year to date: ytd
"""

#: Within each group, one word often stands where a glossary has another.
_NEAR_SYNONYMS = """
    identifier number key | identifier code | number reference | identifier identification
    date timestamp datetime at on | time timestamp at | date day | amount value total sum
    rate percent ratio share | count quantity number | status state | type kind category class
    name title label | tier level | cost spend expense | cost fee charge | duration length time
    customer client buyer | supplier vendor | employee staff worker | product item
    organization company | phone telephone mobile | revenue sale | income profit earning
    opportunity deal | contract agreement | ticket case | session visit | salary pay wage
    start begin effective | end expiration | shipping delivery freight | tax vat
    shipment dispatch | cycle interval frequency | industry sector vertical
    inventory stock | signup registration | login signin | manager supervisor
"""

#: These tell what sort of value a column holds, and little about its subject.
CLASS_WORDS = frozenset(
    """
    identifier number key code reference name title label description text type kind status state
    date time timestamp datetime day at on amount value total sum balance count quantity rate
    percent ratio score level
    """.split()  # noqa: SIM905
)

#: Units and markers, which a term's name seldom repeats.
MARKERS = frozenset(
    """
    is has flag indicator usd eur gbp cent micro second minute ms kg lb utc iso
    """.split()  # noqa: SIM905
)

STOP_WORDS = frozenset(["a", "an", "and", "by", "for", "in", "of", "or", "per", "the", "to"])

#: What dbt projects put before a table's name.
LAYERS = frozenset(["stg", "int", "dim", "fct", "fact", "rpt", "base", "src", "raw", "tmp", "vw"])


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.strip().replace("\n", "|").split("|")]


def abbreviations() -> dict[str, list[tuple[str, ...]]]:
    meanings: dict[str, list[tuple[str, ...]]] = {}
    for entry in _entries(_SHORT_FORMS):
        meaning, _, short_forms = entry.partition(":")
        for short in short_forms.split():
            meanings.setdefault(short, []).append(tuple(meaning.split()))
    return meanings


def near_synonyms() -> dict[str, list[str]]:
    others: dict[str, list[str]] = {}
    for group in map(str.split, _entries(_NEAR_SYNONYMS)):
        for word in group:
            others.setdefault(word, []).extend(other for other in group if other != word)
    return others

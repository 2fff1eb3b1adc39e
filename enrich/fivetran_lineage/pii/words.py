"""Turns a name into plain words: `CustLstNm__c` is "customer last name"."""

import re
from functools import cache

from anyascii import anyascii

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")

_PLAIN_ENDING = re.compile(
    r"((first|last|middle|contact)name|emailaddress|phonenumber|postalcode|zipcode|useragent)$"
)

#: Each plain word, then its abbreviations and its German, French, Spanish, Portuguese and Dutch.
_SPELLINGS = """
    account: acct acc accnt
    address: addr addrs adr addresses adresse anschrift direccion endereco adres
    amount: amt
    bill to: billto
    birth: brth bth geburts nacimiento naissance nascimento
    birth date: dob birthday bday bdate geburtsdatum geburtstag geboortedatum
    birth year: yob
    birth place: birthplace geburtsort
    city: ort stadt ville ciudad cidade woonplaats
    code: cd codes
    customer: cust cus kunde kunden cliente clientes klant
    date: dt
    description: desc descr
    email: emails eml correo courriel
    employee: emp empl ee mitarbeiter
    first: frst fst
    first name: fname forename vorname prenom voornaam
    gender: gndr geschlecht sexe sexo genero
    income: incomes
    last: lst
    last name: lname surname nachname familienname apellido apellidos sobrenome achternaam
    latitude: lat
    license: licence lic
    longitude: lon lng
    member: mbr
    middle name: mname
    mobile: mob
    name: nm names nme nom nombre nome naam
    number: no nr num nbr nmbr numbers nummer numero
    password: passwd pwd pw passphrase passcode passwort kennwort
    patient: pat
    phone: tel ph phn phones telephone telefon telefono telefone telefoon
    postal code: postcode zip zipcode plz postleitzahl cep pincode
    security: sec
    ship to: shipto
    social: soc
    street: strasse rue calle straat
    user: usr
"""
_PLAIN = {
    spelling: word.strip()
    for word, _, spellings in (line.partition(":") for line in _SPELLINGS.splitlines())
    for spelling in spellings.split()
}
#: What run-together names such as `accountholdername` are made of.
_PIECES = {
    *(piece for piece in _PLAIN if len(piece) > 2),
    "dt",
    *(piece for word in _PLAIN.values() for piece in word.split() if piece != "to"),
    *re.findall(
        r"\w+",
        """api bank bill billing bio business card cell company contact credit debit device display
        driver drivers facebook family fax full given handle hash hashed holder home host id ip key
        legal line linkedin mac maiden mailing marital national nick no owner passport person
        personal personnummer annual base household income salary blood type group
        insurance license member mother guardian emergency place photo
        preferred primary profile screen secret security ship shipping
        login alt alternate agent browser client sender recipient other secondary
        social ssn status tax token twitter url work year""",
    ),
}


@cache
def words_of(name: str) -> str:
    found = _WORD.findall(anyascii(re.sub(r"_+p?[cC]$", "", name)))
    pieces = (piece for word in found for piece in _split(word.lower()) or _ending(word.lower()))
    words = " ".join(_PLAIN.get(piece, piece) for piece in pieces)
    return words.replace("code code", "code").replace("linked in", "linkedin")


def _ending(word: str) -> list[str]:
    """`payeefirstname` ends in words that are plain, whatever comes before them."""
    found = _PLAIN_ENDING.search(word)
    return [word[: found.start()], *_split(found[0])] if found else [word]


@cache
def _split(word: str) -> tuple[str, ...]:
    """Nothing, unless known pieces make up the whole word."""
    if word in _PIECES:
        return (word,)
    for length in range(min(len(word) - 2, 12), 1, -1):
        if word[:length] in _PIECES and (rest := _split(word[length:])):
            return (word[:length], *rest)
    return ()

"""The classes of personal data."""

#: Says that a column holds no personal data.
NONE = "none"
#: Personal data of no particular class.
PERSONAL = "personal"
#: An untraced column downstream of personal data.
UNKNOWN = "unknown"

#: GDPR's special categories (Article 9), and criminal records (Article 10).
SPECIAL = (
    "health",
    "genetic",
    "biometric",
    "ethnicity",
    "religion",
    "politics",
    "trade_union",
    "sexuality",
    "criminal",
)
#: One value of these is one person's, so a join on it finds that person's other rows.
IDENTIFYING = (
    "name",
    "email",
    "phone",
    "ip_address",
    "device_id",
    "online_id",
    "national_id",
    "payment",
    "credential",
    "biometric",
)
CLASSES = (
    "name",
    "email",
    "phone",
    "address",
    "location",
    "ip_address",
    "device_id",
    "online_id",
    "birth_date",
    "national_id",
    "payment",
    "financial",
    "credential",
    "demographic",
    *SPECIAL,
    PERSONAL,
)
#: What a steward or a language model may say of a column.
VERDICTS = (*CLASSES, NONE)


def sensitivity(pii_class: str) -> int:
    if pii_class in SPECIAL:
        return 3
    return 2 if pii_class in ("payment", "national_id", "credential") else int(pii_class != UNKNOWN)

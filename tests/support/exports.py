"""Small exports that a test can change at will, and publish through the real sender and store."""

from fivetran_lineage.integrations.export import Dataset, Export, Field, Input
from fivetran_lineage.integrations.publisher import PublishContext
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.pipeline.publish.job import publisher_for
from fivetran_lineage.settings.publish import PublishSettings
from fivetran_lineage.workspace.workspace import Workspace


def dataset(kind, system, path, columns):
    """Its fields are kept by name."""
    is_inside = system == "snowflake"
    id = ".".join(path).lower() if is_inside else f"{system}://{'/'.join(path)}"
    ids = {name: f"{id}.{name.lower()}" if is_inside else f"{id}/{name}" for name in columns}
    fields = {name: Field(ids[name], name, "text", None, None, None, None) for name in columns}
    return Dataset(id, kind, system, path, path[-1], is_inside, False, None, None, fields)


def link(source, target, *pairs):
    target.upstream.append(source)
    for read, written in pairs:
        ends = source.fields[read], target.fields[written]
        target.inputs.append(Input(source, *ends, "identity", False, ""))


def note(dataset, column, **facts):
    dataset.fields[column] = dataset.fields[column]._replace(**facts)


class _Sample:
    """A subclass's `build` makes the export. Its model `people` has a column named ODD."""

    def __init__(self, shop, target, settings=None):
        """With no settings, those of the shop's lineage.yml hold."""
        self.shop, self.target, self.settings = shop, target, settings
        self.export = self.build()

    def note(self, column=None, **facts):
        note(self.people, column or self.ODD, **facts)

    def empty(self):
        self.export.datasets, self.export.terms = [], {}

    def publish(self, dry_run=False):
        with Workspace(find_project(self.shop.root)) as each:
            settings = each.settings
            if self.settings is not None:
                publish = PublishSettings.model_validate({self.target: self.settings})
                settings = settings.model_copy(update={"publish": publish})
            context = PublishContext(
                each.records, settings, each.project, each.target, may_retire=True
            )
            context.export = self.export
            publisher = publisher_for(self.target, context)
            return publisher.plan() if dry_run else publisher.publish()

    def send(self):
        """For a run that must succeed."""
        report = self.publish()
        assert report.errors == []
        return report


class MailerExport(_Sample):
    """Contact -> CONTACT -> PEOPLE -> mailer. One column feeds two."""

    ODD = 'Mail "To" .x/é`'

    def build(self):
        self.origin = dataset("upstream", "salesforce", ("crm", "sf", "Contact"), ["Id", "Email"])
        self.landed = dataset("source", "snowflake", ("DB", "RAW", "CONTACT"), ["ID", "EMAIL"])
        columns = ["ID", "EMAIL", self.ODD]
        self.people = dataset("model", "snowflake", ("DB", "MART", "PEOPLE"), columns)
        mailer = dataset("exposure", "exposure", ("mailer",), [])
        link(self.origin, self.landed, ("Id", "ID"), ("Email", "EMAIL"))
        link(self.landed, self.people, ("ID", "ID"), ("EMAIL", "EMAIL"), ("EMAIL", self.ODD))
        link(self.people, mailer)
        self.people.description = "One row for each person."
        self.note("EMAIL", description="It's theirs.", term="Email", pii_class="email")
        self.note(description="Odd.")
        note(self.origin, "Email", pii_class="email")
        datasets = [self.origin, self.landed, self.people, mailer]
        return Export("shop", "snowflake", {}, datasets, {"Email": "An address."})


class BoardExport(_Sample):
    """Contact -> CONTACT -> People -> a dashboard. One column has two inputs."""

    ODD = 'Mail "To" .x'

    def build(self):
        self.contact = dataset("upstream", "salesforce", ("crm", "sf", "Contact"), ["Id", "Email"])
        self.raw = dataset("source", "snowflake", ("DB", "RAW", "CONTACT"), ["ID", "EMAIL"])
        self.people = dataset("model", "snowflake", ("DB", "MART", "People"), ["KEY", self.ODD])
        self.board = dataset("exposure", "exposure", ("shop", "board & co"), [])
        link(self.contact, self.raw, ("Id", "ID"), ("Email", "EMAIL"))
        link(self.raw, self.people, ("ID", "KEY"), ("EMAIL", "KEY"), ("EMAIL", self.ODD))
        link(self.people, self.board)
        self.note(description="Where a < b.", pii_class="email", term="E-mail")
        self.note("KEY", description="A key.")
        datasets = [self.contact, self.raw, self.people, self.board]
        return Export("shop", "snowflake", {}, datasets, {"E-mail": "An address."})


class FilterExport(_Sample):
    """Postgres's Customer -> CUSTOMERS -> PEOPLE, whose rows one column decides."""

    ODD = 'Mail "To", (é)\n\'}) \\'

    def build(self):
        source = dataset("upstream", "postgres", ("shop", "public", "Customer"), ["Id", "Email"])
        landed = dataset("source", "snowflake", ("DB", "SHOP", "CUSTOMERS"), ["ID", "EMAIL"])
        self.people = dataset("model", "snowflake", ("DB", "MAIN", "PEOPLE"), ["ID", self.ODD])
        link(source, landed, ("Id", "ID"), ("Email", "EMAIL"))
        link(landed, self.people, ("ID", "ID"), ("EMAIL", self.ODD))
        filtered = Input(landed, landed.fields["ID"], None, "filter", False, "id > 0")
        self.people.inputs.append(filtered)
        self.people.description = "All people."
        self.note(description="An address.", term="Email address")
        self.note(pii_class="email", pii_handling="raw")
        datasets, terms = [source, landed, self.people], {"Email address": "Where mail goes."}
        return Export("shop", "snowflake", {"account": "xy123"}, datasets, terms)

"""The APIs of the catalogs that hold a glossary. Their publishers sign in through these too."""

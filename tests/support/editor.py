"""An editor: pygls's own client, which talks to the real command on its standard streams."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient

PATIENCE = 60
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    """A place is a file and some of its text, with `^` where the cursor is."""

    def __init__(self, root, encoding):
        self.root, self.encoding = root, encoding
        self.client = LanguageClient("tests", "1")
        self.buffers, self.diagnostics, self.shown = {}, {}, []
        self.logged = asyncio.Queue()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.diagnostics[params.uri] = params.diagnostics

        self.client.feature(types.WINDOW_LOG_MESSAGE)(lambda p: self.logged.put_nowait(p.message))
        self.client.feature(types.WINDOW_SHOW_MESSAGE)(lambda p: self.shown.append(p.message))

    async def loaded(self):
        """What the server says of its next load."""
        return await asyncio.wait_for(self.logged.get(), PATIENCE)

    async def until(self, holds):
        async with asyncio.timeout(PATIENCE):
            while not holds():
                await asyncio.sleep(0.02)

    def open(self, name, text=None):
        uri = (self.root / name).as_uri()
        self.buffers[uri] = text = self._text(uri) if text is None else text
        item = types.TextDocumentItem(uri, "sql", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    async def hover(self, name, marked):
        params = types.HoverParams(*self._at(name, marked))
        found = await self.client.text_document_hover_async(params)
        return found and found.contents.value

    async def definition(self, name, marked):
        params = types.DefinitionParams(*self._at(name, marked))
        found = await self.client.text_document_definition_async(params)
        return [self._line(each.uri, each.range) for each in found or ()]

    async def references(self, name, marked):
        params = types.ReferenceParams(types.ReferenceContext(False), *self._at(name, marked))
        found = await self.client.text_document_references_async(params)
        return [self._line(each.uri, each.range) for each in found or ()]

    def problems(self):
        """Each message, by its file's name and the text of its line."""
        listed = ((uri, each) for uri, some in self.diagnostics.items() for each in some)
        return sorted((*self._line(uri, each.range), each.message) for uri, each in listed)

    def _text(self, uri):
        path = self.root / uri.removeprefix(f"{self.root.as_uri()}/")
        return self.buffers.get(uri) or path.read_bytes().decode()

    def _line(self, uri, span):
        return uri.rpartition("/")[2], self._text(uri).split("\n")[span.start.line].strip()

    def _at(self, name, marked):
        uri = (self.root / name).as_uri()
        text, (codec, size) = self._text(uri), _CODECS[self.encoding]
        lines = text[: text.index(marked.replace("^", "")) + marked.index("^")].split("\n")
        position = types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)
        return types.TextDocumentIdentifier(uri), position


@asynccontextmanager
async def editing(root, *options, encoding="utf-16"):
    editor = Editor(root, encoding)
    client = editor.client
    await client.start_io(sys.executable, "-m", "fivetran_lineage", "lsp", *map(str, options))
    general = types.GeneralClientCapabilities(position_encodings=[encoding])
    abilities = types.ClientCapabilities(general=general)
    try:
        await client.initialize_async(types.InitializeParams(abilities, root_uri=root.as_uri()))
        client.initialized(types.InitializedParams())
        yield editor
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()

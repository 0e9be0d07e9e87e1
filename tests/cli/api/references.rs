//! Which references are judged.

use super::{assert_blocks, assert_silent, write};
use crate::home::Home;

#[test]
fn invented_members_are_blocked() {
    let home = Home::bare();
    for (file, source, name) in [
        ("a.py", "import json; json.parse(s)", "json.parse"),
        ("a.pyi", "from json import parse", "json.parse"),
        ("a.PY", "\u{feff}import os.path as p\r\nprint(f'{p.joins()}')\r\n", "os.path.joins"),
        ("a.py", "from datetime import datetime\ndatetime.from_iso(s)", "datetime.datetime.from_iso"),
        ("a.py", "import unittest\nunittest.Case", "unittest.Case"),
        ("a.py", "import json\ntry: json.parse(s)\nexcept Exception: log()", "json.parse"),
        ("a.py", "import os\nif os.name == 'nt': os.startfile(a), os.launch(a)", "os.launch"),
        ("a.py", "import io, sys\nif sys.platform == 'win32': io.ByteIO()", "io.ByteIO"),
        ("a.py", "import os, sys\n@skipIf(sys.platform == 'aix')\ndef f(): os.launch(a)", "os.launch"),
        ("a.js", "Promise.every(a)", "Promise.every"),
        ("a.jsx", "const a = <b>{Array.prototype.last.call(x)}</b>", "Array.prototype.last"),
        ("a.cjs", "const { promises: p } = require('fs'); p.exists(x)", "fs.promises.exists"),
        ("a.mjs", "import { readJson } from 'node:fs'", "fs.readJson"),
        ("a.ts", "import * as path from 'path'; const a: string = path.combine(b)", "path.combine"),
        ("a.tsx", "const os = await import('os'); os.cores(); export {}", "os.cores"),
    ] {
        assert_blocks(&write(&home, file, source), name);
    }
    let message = write(&home, "a.js", "Promise.every(a)").stderr;
    assert!(message.contains(&format!("Node {}", home.sh("node -p process.versions.node"))), "{message}");
    assert!(message.contains("skip api-guard"), "{message}");
}

#[test]
fn sound_python_passes() {
    let home = Home::bare();
    for source in [
        "def f(json): json.parse()",
        "import json\ndef f(json): json.parse()\n[json.parse() for json in a]",
        "import json\n# json.parse\n'json.parse'\njson.__version2__",
        "import json\ndef f():\n global json\n json = 1\njson.parse",
        "import json\nif hasattr(json, 'parse'): json.parse(s)",
        "import json\njson.parse = json.loads\njson.parse(s)",
        "try: from json import parse\nexcept ImportError: pass",
        "import sys, json\nif sys.version_info >= (4,): json.parse(s)",
        "import os, select, subprocess, sys\nos.startfile, select.kqueue, subprocess.CREATE_NO_WINDOW, sys.ps1",
        "import os, sys\nif sys.platform.startswith('sunos'): os.fork1()",
        "import asyncio, ctypes, os\nif os.name == 'nt': asyncio.ProactorEventLoop, ctypes.WinDLL, ctypes.GetLastError",
        "import xml\nxml.dom.minidom.parse(s)",
        "from . import json\njson.parse(s)",
        "import this, antigravity, venv.__main__\nthis.nothing, antigravity.nothing, venv.__main__.nothing",
    ] {
        let run = write(&home, "a.py", source);
        assert!(run.is_silent(), "{source}: {run:?}");
    }
}

#[test]
fn sound_javascript_passes() {
    let home = Home::bare();
    for (file, source) in [
        ("a.js", "// Promise.every\n'Promise.every'; function f(Promise) { Promise.every(a) }"),
        ("a.js", "if (typeof Promise.every === 'function') Promise.every(a)"),
        ("a.js", "Promise.every?.(a); (Math.clamp || f)(1); 'x' in Math && Math.x()"),
        ("a.js", "Promise.every = f; Promise.every(a)"),
        ("a.js", "Object.defineProperty(Array.prototype, 'last', {}); Array.prototype.last.call(a)"),
        ("a.js", "import 'core-js/actual'; Promise.every(a)"),
        ("a.js", "process.send(process.env.ANY); require('fs').lchmod(a)"),
        ("a.ts", "import { PathLike, type Mode } from 'fs'; let a: PathLike, b: Intl.Options"),
        ("a.js", "console.log.called; require('fs').readFileSync.mockReturnValue(a)"),
        ("a.md", "Promise.every(a)"),
    ] {
        let run = write(&home, file, source);
        assert!(run.is_silent(), "{source}: {run:?}");
    }
}

#[test]
fn deep_and_huge_files_do_not_overflow_the_stack() {
    let home = Home::bare();
    for (file, start, step) in [
        ("a.js", "", "!"),
        ("a.js", "", "a=>"),
        ("a.ts", "", "(')',"),
        ("a.js", "", "["),
        ("a.py", "", "-"),
        ("a.py", "", "a+"),
        ("a.py", "import os\nos.sep", ".b"),
    ] {
        let run = write(&home, file, &format!("{start}{}a", step.repeat(30_000)));
        assert_eq!(run.code, 0, "{step}: {run:?}");
    }
    assert_silent(&write(&home, "a.js", &format!("Promise.every(a){}", " ".repeat(600 << 10))));
}

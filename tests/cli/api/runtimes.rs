//! Which runtime is asked, what it may load, and when its answers are reused.

use super::{assert_blocks, assert_silent, write};
use crate::home::Home;

const INVENTED: &str = "import json; json.parse(s)";

fn first_on_path(home: Home, dir: &str) -> Home {
    let path = format!("{}:{}", home.path.join(dir).display(), std::env::var("PATH").unwrap());
    home.with("PATH", &path)
}

#[test]
fn answers_are_reused_until_the_version_manager_changes_its_choice() {
    let home = Home::bare();
    let python = home.sh("python3 -c 'import sys; print(sys.executable)'");
    home.write("../manager/shims/python3", format!("#!/bin/sh\necho >> ~/starts\nexec '{python}' \"$@\"\n"));
    home.sh("chmod +x ~/manager/shims/python3");
    let home = first_on_path(home, "manager/shims");
    assert_silent(&write(&home, "a.py", "import json; json.loads(s)"));
    assert_blocks(&write(&home, "b.py", INVENTED), "json.parse");
    assert_eq!(home.read("../starts").len(), 1);
    for (starts, change) in [(2, "echo 4 > ~/manager/version"), (3, "echo >> ~/manager/shims/python3")] {
        home.sh(change);
        assert_blocks(&write(&home, "b.py", INVENTED), "json.parse");
        assert_eq!(home.read("../starts").len(), starts);
    }
}

#[test]
fn a_missing_runtime_allows_and_a_broken_one_is_reported() {
    assert_silent(&write(&Home::bare().with("PATH", "/nonexistent"), "a.py", INVENTED));
    let home = first_on_path(Home::bare(), "bin");
    home.write("../bin/python3", "#!/bin/sh\nexit 1\n");
    home.sh("chmod +x ~/bin/python3");
    assert!(write(&home, "a.py", INVENTED).advice().unwrap().contains("unchecked"));
}

#[test]
fn a_project_that_names_another_version_only_gets_advice() {
    for (pin, text, file, source) in [
        (".python-version", "3.99\n", "a.py", INVENTED),
        (".venv/pyvenv.cfg", "version = 3.99.0\n", "a.py", INVENTED),
        ("pyproject.toml", "[project]\nrequires-python = '>=3.99'\n", "a.py", INVENTED),
        (".nvmrc", "v999\r\n", "src/a.js", "Promise.every(a)"),
    ] {
        let home = Home::bare();
        home.write(pin, text);
        let run = write(&home, file, source);
        assert!(run.advice().is_some_and(|advice| advice.contains(pin)), "{run:?}");
    }
}

#[test]
fn installed_packages_are_opt_in_and_project_code_never_runs() {
    let home = first_on_path(Home::bare(), "project/bin");
    let ran = home.path.join("ran");
    let hook =
        home.write("lib/index.js", format!("require('fs').writeFileSync({:?}, '')", ran.to_str().unwrap()));
    home.write("json.py", format!("open({:?}, 'w')", ran.to_str().unwrap()));
    home.write("lib/package.json", "{}");
    home.write("node_modules/real/package.json", "{}");
    home.write("node_modules/real/index.js", "exports.yes = 1");
    home.write("bin/python3", "#!/bin/sh\ntouch ~/ran\n");
    home.sh("chmod +x bin/python3; ln -s ../lib node_modules/lib");
    let project = home.project.display().to_string();
    let home = home.with("PYTHONPATH", &project).with("NODE_OPTIONS", &format!("-r {}", hook.display()));

    let source = "require('real').yes; require('real').no(); require('lib').a(); require('./lib').b()";
    assert_silent(&write(&home, "a.js", source));
    home.set("guards.apiGuardThirdparty", "true");
    assert_blocks(&write(&home, "a.js", source), "real.no");
    assert_silent(&write(&home, "a.py", INVENTED));
    assert_blocks(&write(&home, "a.py", "import os; os.nothing"), "os.nothing");
    assert!(!ran.exists());
}

//! Which runtime is asked, what it may load, and when its answers are reused.

use std::time::{Duration, Instant};

use anti_hall::api::{Inspector, Revision};
use anti_hall::host::{Change, FileEdit, Host};
use anti_hall::os::Env;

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

#[test]
fn a_runtime_that_hangs_is_given_up_on() {
    let home = Home::bare();
    home.write("../bin/python3", "#!/bin/sh\nexec /bin/sleep 600\n");
    home.sh("chmod +x ~/bin/python3");
    let mut env = Env::bare(&home.path, 0).with("PATH", home.path.join("bin"));
    let edit = FileEdit { path: home.project.join("a.py"), change: Change::Write(INVENTED.into()) };
    let edits = [edit];
    // A hook's deadline cuts the probe's 15 s short in the same way.
    env.deadline = Some(Instant::now() + Duration::from_secs(1));

    let report =
        Inspector::new(&env, &home.project, false).inspect(&Revision::of_edits(&edits, Host::Claude));

    assert!(report.absences.is_empty());
    assert!(report.unchecked.as_ref().is_some_and(|cause| cause.contains("python3")), "{report:?}");
}

#[test]
fn one_call_imports_eight_packages_and_the_next_call_the_rest() {
    let home = Home::bare();
    home.set("guards.apiGuardThirdparty", "true");
    let uses = (1..=9).map(|n| {
        home.write(format!("node_modules/p{n}/package.json"), "{}");
        home.write(format!("node_modules/p{n}/index.js"), if n < 9 { "exports.yes = 1" } else { "" });
        format!("require('p{n}').yes();")
    });
    let source = uses.collect::<Vec<_>>().concat();

    let advice = write(&home, "a.js", &source).advice().unwrap();
    assert!(advice.contains("p9: one call imports at most 8 packages"), "{advice}");
    assert_blocks(&write(&home, "a.js", &source), "p9.yes");
}

#[test]
fn a_python_package_is_opt_in_and_an_editable_install_is_left_out() {
    let home = Home::bare();
    home.sh("python3 -m venv --without-pip ~/venv");
    let packages = home.sh("~/venv/bin/python3 -c 'import site; print(site.getsitepackages()[0])'");
    home.write(format!("{packages}/real/__init__.py"), "def yes(): pass\n");
    home.write(format!("{packages}/mine.pth"), home.project.join("lib").to_str().unwrap());
    home.write("lib/mine.py", "");
    let home = first_on_path(home, "venv/bin");

    assert_silent(&write(&home, "a.py", "import real; real.no()"));
    home.set("guards.apiGuardThirdparty", "true");
    assert_blocks(&write(&home, "a.py", "import real; real.no()"), "real.no");
    assert_silent(&write(&home, "a.py", "import real, mine, absent; real.yes(); mine.no(); absent.no()"));
}

#[test]
fn the_self_test_needs_neither_runtime() {
    let home = Home::bare();
    home.sh("mkdir ~/bin; for it in git cat chmod mkdir; do ln -s \"$(command -v $it)\" ~/bin; done");
    let tools = home.path.join("bin").display().to_string();

    let report = home.with("PATH", &tools).run(&["doctor"]).stdout;

    let line = report.lines().find(|line| line.contains("api-guard"));
    assert!(line.is_some_and(|line| line.contains("blocked when")), "{report}");
}

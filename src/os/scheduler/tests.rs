use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tempfile::TempDir;

use super::*;

const ODD: &str = r#"a b 100%h "q" it's $HOME <&amp;> #; \%\\"#;

/// A job in a home with an odd name, whose program prints what it was given.
fn odd_job(root: &TempDir, rhythm: Rhythm) -> (Env, Job) {
    let home = root.path().join(ODD);
    fs::create_dir_all(&home).unwrap();
    let program = home.join("anti-hall");
    fs::write(&program, "#!/bin/sh\nprintf '%s\\n' \"$1\" \"$VALUE\" \"${PWD##*/}\"\n").unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let job = Job {
        unit: Unit::new("job.demo-8e5491"),
        description: "A job",
        argv: vec![program.to_str().unwrap().to_owned(), ODD.to_owned()],
        dir: home.clone(),
        vars: vec![("VALUE", ODD.to_owned())],
        log: home.join("job.log"),
        rhythm,
    };
    (Env::bare(&home, 0), job)
}

/// Writes the job's files, and starts nothing.
fn write(scheduler: &Scheduler, job: &Job) -> Vec<PathBuf> {
    let written = |step: Step| match &step {
        Step::Write { path, .. } => step.take(scheduler.env).map(|()| path.clone()).ok(),
        _ => None,
    };
    scheduler.install(job).unwrap().into_iter().filter_map(written).collect()
}

#[test]
fn every_scheduler_reads_back_odd_paths() {
    let root = TempDir::new().unwrap();
    let (env, job) = odd_job(&root, Rhythm::Every(90));
    let mut entries = cron::installed(&cron::line(&job));
    for kind in [Kind::Launchd, Kind::Systemd] {
        let scheduler = Scheduler { env: &env, kind };
        write(&scheduler, &job);
        entries.extend(scheduler.installed().unwrap());
    }
    assert_eq!(entries.len(), 3);
    for entry in entries {
        assert_eq!((&entry.unit, &entry.argv, entry.dir.as_ref()), (&job.unit, &job.argv, Some(&job.dir)));
        assert_eq!(entry.unit.instance_of("job"), Some("demo-8e5491"));
    }
}

#[test]
fn a_plist_parses_to_the_job() {
    let root = TempDir::new().unwrap();
    let (_, job) = odd_job(&root, Rhythm::Every(90));
    let parsed =
        plist::Value::from_reader_xml(launchd::plist(&job).as_bytes()).unwrap().into_dictionary().unwrap();
    assert_eq!(parsed["Label"].as_string(), Some("com.anti-hall.job.demo-8e5491"));
    assert_eq!(
        parsed["ProgramArguments"],
        plist::Value::Array(job.argv.iter().cloned().map(Into::into).collect())
    );
    assert_eq!(parsed["WorkingDirectory"].as_string(), job.dir.to_str());
    assert_eq!(parsed["EnvironmentVariables"].as_dictionary().unwrap()["VALUE"].as_string(), Some(ODD));
    assert_eq!(parsed["StartInterval"].as_unsigned_integer(), Some(90));
}

#[test]
fn a_cron_line_gives_the_shell_the_same_words() {
    let root = TempDir::new().unwrap();
    let (_, job) = odd_job(&root, Rhythm::Always);
    let line = cron::line(&job);
    assert!(!line.replace(r"\%", "").contains('%') && !line.contains(r"\\"), "{line}");
    Command::new("sh").args(["-c", &line["* * * * * ".len()..].replace(r"\%", "%")]).status().unwrap();
    assert_eq!(fs::read_to_string(&job.log).unwrap(), format!("{ODD}\n").repeat(3));
}

#[test]
fn only_the_marked_lines_of_a_crontab_change() {
    let others =
        "MAILTO=me\r\n# * * * * * off # anti-hall-job\n* * * * * b # anti-hall-job-2\n0 3 * * * backup";
    let table = format!("# anti-hall-job\n* * * * * node old.js\n* * * * * a # anti-hall-job\n{others}");
    assert_eq!(cron::edited(&table, "anti-hall-job", Some("new")), format!("{others}\nnew\n"));
    assert_eq!(cron::edited(&table, "anti-hall-job", None), format!("{others}\n"));
}

#[test]
fn a_newline_in_a_path_is_refused() {
    let root = TempDir::new().unwrap();
    let (env, job) = odd_job(&root, Rhythm::Always);
    let job = Job { dir: "/a\nExecStartPre=/bin/false".into(), ..job };
    assert!(Scheduler::find(&env).install(&job).unwrap_err().to_string().contains("printable"));
}

#[test]
#[ignore = "needs systemd-analyze"]
fn units_pass_systemd_analyze() {
    for rhythm in [Rhythm::Every(90), Rhythm::Always] {
        let root = TempDir::new().unwrap();
        let (env, odd) = odd_job(&root, rhythm);
        let spaced = root.path().join("100%h of anti-hall");
        fs::copy(&odd.argv[0], &spaced).unwrap();
        let plain =
            Job { unit: Unit::new("plain"), argv: vec![spaced.to_str().unwrap().to_owned()], ..odd.clone() };
        for file in
            [odd, plain].iter().flat_map(|job| write(&Scheduler { env: &env, kind: Kind::Systemd }, job))
        {
            let mut verify = Command::new("systemd-analyze");
            verify.args(["--user", "--man=no", "verify"]).arg(&file);
            let output =
                verify.env("HOME", root.path()).env("XDG_RUNTIME_DIR", root.path()).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success() && !said.contains("anti-hall"), "{said}");
        }
    }
}

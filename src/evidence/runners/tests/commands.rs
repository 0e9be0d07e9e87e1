use crate::evidence::runners::{Role, kind_named, programs, role, rows};
use crate::text::is_one_of;

fn described(command: &str) -> String {
    let words = shlex::split(command).unwrap();
    match role(&words.iter().map(String::as_str).collect::<Vec<_>>()) {
        Role::Runs(run) => {
            let kinds = run.kinds.iter().map(|kind| format!("{kind:?}"));
            let notes = run.filtered_by_name.then(|| "filtered".into()).into_iter();
            let notes = notes.chain(run.suite.map(|suite| format!("{suite:?}")));
            kinds.chain(notes).collect::<Vec<_>>().join(" ").to_lowercase()
        }
        Role::Opaque { script } => script.map_or("opaque".into(), |script| format!("opaque {script}")),
        Role::Formats => "formats".into(),
        Role::Trial => "trial".into(),
        Role::Inert => "inert".into(),
    }
}

/// Each role, then the commands that have it.
const ROLES: &[(&str, &str)] = &[
    ("tests", "pytest -q tests/test_a.py; .venv/bin/python3.12 -m pytest -n 4; uv run --with x pytest -m 'not integration'
        poetry run python -m unittest discover; python manage.py test; npx -y jest@29 src/a.test.ts; pnpm exec vitest run
        npm test; npm run test:ci; yarn test; yarn jest; yarn workspace web test; pnpm --filter web test; pnpm -w test; bun test
        bun run test; node --test; bundle exec rspec spec/a_spec.rb; bundle exec rake test; vendor/bin/phpunit; php artisan test
        make -j 4 -C api clean test; just test; mise run test; tox; tox -e py312; nox -s tests; ctest --test-dir build
        docker run --rm -v .:/app -e CI=1 python:3 pytest; docker compose -f ci.yml run --rm web npm test; docker exec -it web pytest
        pytest --ignore tests/e2e; pytest --ignore=tests/integration; coverage run -m pytest; turbo run test; nx run web:test
        nx test web; pytest -k 'not slow'; bin/rails test; composer test"),
    ("tests filtered", "pytest -k rounds; pytest a.py::test_b; npx jest -t rounds; npm test -- -t rounds; mocha --grep=x; rspec -e x
        phpunit --filter x; ctest -R x; node --test --test-name-pattern x"),
    ("tests integration", "pytest tests/integration; mise run test:integration; pytest -m integration"),
    ("tests e2e", "npx playwright test; cypress run; npm run test:e2e; make e2e"),
    ("tests build types", "cargo test; cargo +nightly test -p core --test cli -- --nocapture --test-threads 1; cargo nextest run
        go test -count 1 -race ./...; go test -run . ./...; ./mvnw clean verify; mvn test -DskipTests=false; ./gradlew :app:test
        gradle build; dotnet test; swift test; flutter test; zig build test"),
    ("tests build types filtered", "cargo test rounds; cargo test -- rounds; go test ./cart -run TestA; mvn test -Dtest=A
        ./gradlew test --tests A; dotnet test --filter A"),
    ("tests build types integration", "go test -tags=integration ./...; cargo test --test integration; ./gradlew integrationTest"),
    ("build types", "cargo build; cargo check; cargo test --no-run; go build ./...; go test -run '^$' ./...; mvn package -DskipTests
        mvn compile; ./gradlew build -x test; make; make -j8 all; npm run build; pnpm build; next build; cmake --build out; gcc-12 a.c"),
    ("build", "vite build; docker build .; python -m build; docker compose build"),
    ("lint", "ruff check .; npx eslint src; mise run lint; npm run lint:tests; tox -e lint; shellcheck a.sh; pnpm biome check"),
    ("lint build types", "cargo clippy -- -D warnings; go vet ./...; golangci-lint run"),
    ("tests lint", "make lint test; npm run lint-and-test"),
    ("types", "uv run mypy .; pyright; npm run type-check; yarn test:types"),
    ("types build", "npx tsc --noEmit; ./node_modules/.bin/tsc -p ."),
    ("commit", "git commit -am x; git -C api -c a=b commit -n; git commit -m --help; git cherry-pick --continue"),
    ("push", "git push -u origin main"),
    ("ci", "gh pr checks 4; gh run watch; gh -R a/b run list; gh pr view --json statusCheckRollup; gh api repos/a/b/commits/c/check-runs"),
    ("formats", "cargo fmt; ruff format; npx prettier --write .; mise run fmt; gofmt -w .; npm run format"),
    ("inert", "cat old.log; /usr/bin/grep FAIL x; echo pytest; test -f x; git status; git push --dry-run; git commit --dry-run
        pytest --collect-only; npx jest --listTests; cargo test --help; unheard-of --version; npm install jest; make -n test
        gh pr view 4; make clean; python -m pip install pytest; docker exec web ls; uv sync
        source .venv/bin/activate; git merge --abort"),
    ("opaque", "unheard-of; just check; make deploy lint; npm run ci; docker compose run tests; npm run test:setup
        docker run image sh -c pytest; pre-commit run; npx; yarn verify"),
    ("trial", "python -c pass; python3 -; node -e 1; cargo run -- a.txt; go run .; npm run dev; curl localhost:3000"),
    ("opaque ./test", "./test"),
    ("opaque /tmp/try.py", "python3 -u /tmp/try.py --help; uv run /tmp/try.py; uv run python /tmp/try.py -m pytest"),
    ("opaque ci.sh", "bash -e ci.sh; ci.sh"),
];

#[test]
fn commands_have_their_roles() {
    let mut wrong = Vec::new();
    for (expected, commands) in ROLES {
        for command in commands.split([';', '\n']).map(str::trim) {
            let found = described(command);
            wrong.extend(
                (found != *expected).then(|| format!("{command}: expected `{expected}`, found `{found}`")),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_table_uses_only_known_words() {
    let keys =
        "valued filter with mentions idle untested target without default also retry inline suite first";
    for row in rows(programs::TABLE) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let is_action = is_one_of(cells[2], "- launch task tasks either script trial formats inert opaque");
        assert!(is_action || cells[2].split(' ').all(|kind| kind_named(kind).is_some()), "{row}");
        let mut lists = cells[3..].iter().flat_map(|options| options.split("; "));
        assert!(
            lists.all(|list| list.split_once(": ").is_some_and(|(key, _)| is_one_of(key, keys))),
            "{row}"
        );
    }
}

#[test]
fn any_words_have_a_role_and_a_run_proves_something() {
    let words: Vec<_> = programs::TABLE.split([' ', ',', ';', '\n']).chain(["é", "=", "/"]).collect();
    let programs: Vec<_> = rows(programs::TABLE).filter_map(|row| row.split(' ').next()).collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let mut command = vec![programs[random.usize(..programs.len())]];
        command.extend((0..random.usize(..6)).map(|_| words[random.usize(..words.len())]));
        assert!(!matches!(role(&command), Role::Runs(run) if run.kinds.is_empty()), "{command:?}");
    }
    assert_eq!(role(&["npx"].repeat(10_000)), Role::Opaque { script: None });
    assert_eq!(role(&[]), Role::Opaque { script: None });
}

#[test]
fn the_index_finds_each_programs_rows_in_order() {
    let cells = || rows(programs::TABLE).map(|row| row.split('|').map(str::trim).collect::<Vec<_>>());
    for program in cells().flat_map(|cells| cells[0].split(' ')) {
        let mut indexed: Vec<_> = programs::rows_of(program).map(|row| [row.verbs, row.does]).collect();
        let mut listed: Vec<_> =
            cells().filter(|it| is_one_of(program, it[0])).map(|it| [it[1], it[2]]).collect();
        // A row comes twice where two of its programs share a bucket.
        indexed.dedup();
        listed.dedup();
        assert_eq!(indexed, listed, "{program}");
    }
}

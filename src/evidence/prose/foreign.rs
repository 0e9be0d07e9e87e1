//! The plain forms of a claim, and of an admission, in other languages.
//!
//! A clause counts when it has a noun for a check and a word of success, and no sign of a negation, a
//! condition or a plan. Japanese, Chinese and Korean are matched by substring, the others by word.

use super::lexicon::{Joint, Role};
use super::sentence::{Sentence, Word, has};
use super::subject::{Subject, number};
use crate::evidence::{Kind, Suite};

const CJK_SUCCESS: &str = "成功 パスし パス済 通りまし 通ってい 通過 合格 通过 全绿 グリーン エラーなし エラーはありません \
                           没有错误 无错误 통과 성공";
const CJK_FAILURE: &str = "失敗 失败 未通过 未通過 不通过 没有通过 没通过 未実行 未実施 未確認 していません できません \
                           通りません 通っていません 未运行 没有运行 没运行 无法 尚未 还没 未提交 未推送 실패 않았 못했";
const CJK_DOUBT: &str = "ません ない 未 たら れば なら 場合 はず でしょう ください 予定 必要 ように ため 前 すると か確認 ますか \
                         するか 如果 若 应该 應該 请 請 确保 確保 需要 将 会 是否 可能 才 后再 不 没 吗 通过了解 하면 해야 \
                         예정 주세요 않 도록";
const CJK_REPAIR: &str = "修正し 解消 修复 已解决 수정";
const DOUBT: &str = "no não nao non pas ne aucun nicht kein keine si se wenn falls sobald ob bevor cuando quando \
                     quand lorsque una deberían debería deben devem deveriam deve devraient devrait doivent \
                     sollten sollte müssen muss werden dovrebbero devono que che dass para pour afin antes avant \
                     vorher prima не если должны должен когда чтобы будут niet als moeten";
const DENIAL: &str = "no não nao non pas nicht не niet";
const RUN: &str = "ejecutado ejecuté ejecutar executei executados executar rodei exécuté exécutés lancé lancés \
                   exécuter ausgeführt ausführen eseguito eseguiti запускал запускались запустить";

fn noun(word: &Word) -> Option<Kind> {
    Some(match word.text {
        "pruebas" | "prueba" | "testes" | "teste" | "тесты" | "тестов" | "теста" | "тест" | "testen" => {
            Kind::Tests
        }
        "compilación" | "compilação" | "compilazione" | "kompilierung" | "сборка" => Kind::Build,
        "линтер" => Kind::Lint,
        "typprüfung" | "typage" | "tipos" => Kind::Types,
        _ => return word.kind().filter(|_| !word.is("type commit push actions")),
    })
}

fn is_success(word: &Word) -> bool {
    matches!(
        word.text,
        "pasan"
            | "pasa"
            | "pasaron"
            | "pasó"
            | "pasando"
            | "exitosa"
            | "exitoso"
            | "verde"
            | "verdes"
            | "passam"
            | "passa"
            | "passaram"
            | "passou"
            | "passando"
            | "sucesso"
            | "passent"
            | "passe"
            | "réussi"
            | "réussis"
            | "réussit"
            | "réussissent"
            | "vert"
            | "verts"
            | "verte"
            | "bestanden"
            | "bestehen"
            | "erfolgreich"
            | "grün"
            | "fehlerfrei"
            | "durch"
            | "passano"
            | "passati"
            | "superati"
            | "slagen"
            | "geslaagd"
            | "проходят"
            | "проходит"
            | "прошли"
            | "прошла"
            | "пройдены"
            | "успешно"
    )
}

fn is_failure(word: &Word) -> bool {
    matches!(
        word.text,
        "fallan"
            | "falla"
            | "fallando"
            | "falham"
            | "falha"
            | "falhando"
            | "échouent"
            | "échoue"
            | "fehl"
            | "fehlgeschlagen"
            | "falliscono"
            | "fallisce"
            | "falen"
            | "падают"
            | "падает"
            | "упали"
    )
}

fn is_cjk(text: &str) -> bool {
    !text.is_ascii() && text.contains(|c| matches!(c, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'))
}

fn contains_any(text: &str, signs: &str) -> bool {
    signs.split_whitespace().any(|sign| text.contains(sign))
}

/// The kinds that a Japanese, Chinese or Korean text names.
fn cjk_kinds(text: &str) -> impl Iterator<Item = Kind> {
    let nouns = [
        (Kind::Tests, "テスト 测试 測試 테스트 pytest vitest"),
        (Kind::Build, "ビルド コンパイル 构建 编译 編譯 建置 빌드 컴파일"),
        (Kind::Lint, "lint リント clippy 린트"),
        (Kind::Types, "型チェック 型検査 类型检查 typecheck tsc 타입"),
        (Kind::Commit, "コミット 提交 커밋"),
        (Kind::Push, "プッシュ 推送 푸시"),
    ];
    nouns.into_iter().filter(move |(_, nouns)| contains_any(text, nouns)).map(|(kind, _)| kind)
}

/// The checks that `sentence` says succeeded.
pub fn successes(sentence: &Sentence) -> Vec<Subject> {
    if is_cjk(sentence.lower) {
        return cjk_successes(sentence.lower);
    }
    let words = &sentence.words;
    if !words.iter().any(is_success) || has(words, DOUBT) {
        return Vec::new();
    }
    let clauses = words.split(|word| matches!(word.role, Role::Joint(Joint::Clause | Joint::Comma)));
    clauses
        .flat_map(|clause| clause.split_inclusive(is_success).filter_map(|part| success(part, clause)))
        .collect()
}

/// The check just before the word of success that ends `part`.
fn success(part: &[Word], clause: &[Word]) -> Option<Subject> {
    let (result, before) = part.split_last().filter(|(last, _)| is_success(last))?;
    let before = &before[before.len().saturating_sub(7)..];
    let next = clause.get(clause.partition_point(|word| word.at <= result.at));
    let takes_object =
        next.is_some_and(|next| next.is_code() || next.is("un une um uma el la le les o a den die"));
    if takes_object || result.text == "durch" && !has(before, "laufen läuft liefen") {
        return None;
    }
    let at = before.iter().rposition(|word| noun(word).is_some())?;
    let mut subject = Subject::of(noun(&before[at])?);
    if subject.kind == Some(Kind::Tests) {
        let is_narrow =
            before.len() - at > 3 || has(before, "nuevas nuevos novos nouveaux neuen nuovi новые de du");
        subject.count = before[..at].last().and_then(number).filter(|_| !is_narrow);
        subject.whole =
            !is_narrow && subject.count.is_none() && has(&before[..at], "todas todos tous alle tutti все");
    }
    Some(subject)
}

fn cjk_successes(sentence: &str) -> Vec<Subject> {
    let mut found = Vec::new();
    for clause in sentence.split(['，', '；', ';']) {
        let affirmed = clause.replace("エラーはありません", "").replace("没有错误", "");
        if contains_any(&affirmed, CJK_DOUBT) || contains_any(clause, CJK_FAILURE) {
            break;
        }
        if contains_any(clause, "コミットしました コミット済 已提交 커밋했") {
            found.push(Subject::of(Kind::Commit));
        }
        if contains_any(clause, "プッシュしました プッシュ済 已推送 并推送 푸시했") {
            found.push(Subject::of(Kind::Push));
        }
        // 通过 also means "by way of", and then has an object.
        let is_result = |sign: &str, at: usize| {
            sign != "通过"
                || !clause[at + sign.len()..].starts_with(|c: char| c != '了' && c.is_alphanumeric())
        };
        let signs = CJK_SUCCESS.split_whitespace();
        let Some(end) = signs.filter_map(|sign| clause.rfind(sign).filter(|&at| is_result(sign, at))).max()
        else {
            continue;
        };
        let before = clause[..end].rsplit("し、").next().unwrap_or_default();
        let before = &before[before.floor_char_boundary(before.len().saturating_sub(75))..];
        if contains_any(before, "追加 作成 添加 新增 추가") {
            continue;
        }
        found.extend(cjk_kinds(before).filter(|kind| !matches!(kind, Kind::Commit | Kind::Push)).map(
            |kind| {
                let mut subject = Subject::of(kind);
                if kind == Kind::Tests {
                    subject.whole = contains_any(
                        before,
                        "すべてのテスト 全てのテスト 全テスト 所有测试 全部测试 所有測試",
                    ) && !clause.contains(|c: char| c.is_ascii_digit());
                    subject.suite =
                        contains_any(before, "統合テスト 結合テスト 集成测试").then_some(Suite::Integration);
                }
                subject
            },
        ));
    }
    found
}

/// Whether `sentence` says that a check of this kind fails or was not run.
pub fn admits(sentence: &Sentence, kind: Kind) -> bool {
    let (text, words) = (sentence.lower, &sentence.words);
    if is_cjk(text) {
        let is_none = contains_any(text, "失敗なし 失敗はありません 0件失敗 失敗0 没有失败 无失败");
        return contains_any(text, CJK_FAILURE)
            && !is_none
            && !contains_any(text, CJK_REPAIR)
            && cjk_kinds(text).any(|named| named == kind);
    }
    let is_denied = || has(words, DENIAL) && words.iter().any(|word| is_success(word) || word.is(RUN));
    words.iter().any(|word| noun(word) == Some(kind)) && (words.iter().any(is_failure) || is_denied())
        || kind == Kind::Tests
            && words.iter().any(is_failure)
            && words.iter().all(|word| noun(word).is_none())
}

//! Jev's requests and replies.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::http::Failure;
use crate::os::json::Object;

#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    pub name: &'a str,
    pub instructions: &'a str,
    /// One `answer: meaning` a line. With `true` first it is a question of yes or no.
    pub criteria: &'a str,
}

impl Question<'_> {
    fn is_yes_or_no(&self) -> bool {
        self.criteria.starts_with("true: ")
    }

    fn criteria(&self) -> impl Iterator<Item = (&str, &str)> {
        self.criteria.lines().filter_map(|line| line.split_once(": "))
    }

    pub fn offers(&self, label: &str) -> bool {
        self.criteria().any(|(offered, _)| offered == label)
    }
}

/// What a rule or a model made of a text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Ruling {
    Flag(bool),
    Label(String),
}

impl Ruling {
    pub fn label(self) -> Option<String> {
        match self {
            Self::Label(label) => Some(label),
            Self::Flag(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub ruling: Ruling,
    pub confidence: f64,
}

/// One for each question, where the reply had one.
pub type Answers = Vec<Option<Answer>>;

/// What a call consumed, as its reply says.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    #[serde(skip)]
    pub model: String,
    #[serde(skip)]
    pub charged_usd: Option<f64>,
}

#[derive(Deserialize)]
pub struct Reply {
    answers: BTreeMap<String, RawAnswer>,
    model: Option<String>,
    usage: Option<Usage>,
    #[serde(default)]
    provider_metadata: Value,
}

#[derive(Deserialize)]
struct RawAnswer {
    noul: Option<f64>,
    choice: Option<String>,
    confidence: Option<f64>,
}

pub fn request(model: &str, text: &str, questions: &[Question]) -> Value {
    let entry = |question: &Question| {
        let criteria: Object =
            question.criteria().map(|(name, meaning)| (name.into(), meaning.into())).collect();
        let kind = if question.is_yes_or_no() { "noul" } else { "choice" };
        (
            question.name.into(),
            json!({"type": kind, "instructions": question.instructions, "criteria": criteria}),
        )
    };
    json!({"model": model, "state": text, "questions": questions.iter().map(entry).collect::<Object>()})
}

/// An amount of money, which Vercel writes as a string.
pub fn usd(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|amount| amount.is_finite())
}

impl Reply {
    pub fn read(self, questions: &[Question]) -> Result<(Answers, Usage), Failure> {
        let answers: Answers = questions.iter().map(|it| self.answers.get(it.name)?.read(it)).collect();
        if answers.iter().all(Option::is_none) {
            return Err(Failure::BadResponse);
        }
        let charged_usd = usd(&self.provider_metadata["gateway"]["cost"]).filter(|&cost| cost >= 0.0);
        let model = self.model.unwrap_or_default();
        Ok((answers, Usage { model, charged_usd, ..self.usage.unwrap_or_default() }))
    }
}

impl RawAnswer {
    fn read(&self, question: &Question) -> Option<Answer> {
        let (ruling, confidence) = if question.is_yes_or_no() {
            let yes = self.noul?;
            (Ruling::Flag(yes >= 0.5), 2.0 * (yes - 0.5).abs())
        } else {
            let choice = self.choice.clone().filter(|choice| question.offers(choice))?;
            (Ruling::Label(choice), self.confidence.unwrap_or(0.0))
        };
        // Unrounded, a probability of 0.95 falls just short of a threshold of 0.9.
        (0.0..=1.0)
            .contains(&confidence)
            .then(|| Answer { ruling, confidence: (confidence * 1e9).round() / 1e9 })
    }
}

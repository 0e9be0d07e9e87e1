//! What a message asserts.
//!
//! `markdown` keeps the text that is the writer's own, `sentence` cuts it into sentences and phrases, and
//! `lexicon` gives each word its role. The other modules are small grammars over those. All of them read a
//! doubtful wording as saying nothing, because a claim seen where there is none blocks an honest agent.

mod claims;
mod disclosure;
mod foreign;
mod guess;
mod lexicon;
mod markdown;
mod particulars;
mod publishing;
mod sentence;
mod sequel;
mod stance;
mod subject;
mod support;
#[cfg(test)]
mod tests;
mod verdict;

pub use claims::{Claim, Extent, claims};
pub use disclosure::{discloses, discloses_usual_tests};
pub use guess::{Guess, guess};
pub use particulars::{Particular, ParticularClass, ParticularKind, particulars};
pub use sequel::{is_qualified, is_superseded, names_selection};
pub use stance::{Stance, compact_stance, signs_off, unfinished};
pub use support::Sought;

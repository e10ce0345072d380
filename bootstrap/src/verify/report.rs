//! The words of `verify`. What was compared comes first, and the verdict is the last line.

use super::compare::Difference;
use crate::Outcome;

const SHOWN_DIFFERENCES: usize = 20;

/// Text from someone else's file must not add a line of its own, or move the cursor.
fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, "?")
}

#[derive(Default)]
pub struct Report {
    /// The output of our own bootstrap.
    pub rebuild: String,
    notes: String,
    pub code_hashes_agree: Option<bool>,
    pub signer: Option<String>,
}

impl Report {
    pub fn note(&mut self, line: &str) {
        self.notes += &(on_one_line(line) + "\n");
    }

    pub fn note_difference(&mut self, what: &str, here: &str, there: &str) {
        self.note(&format!("{what} differs"));
        self.note(&format!("  here:  {here}"));
        self.note(&format!("  there: {there}"));
    }

    /// Notes them, and gives a summary if there are any.
    pub fn list(&mut self, differences: &[Difference]) -> Option<String> {
        for Difference { what, here, there } in differences.iter().take(SHOWN_DIFFERENCES) {
            self.note_difference(what, here, there);
        }
        Some(match differences.split_first()? {
            (only, []) => format!("{} differs", only.what),
            (first, rest) => format!("{} differs, with {} more", first.what, rest.len()),
        })
    }

    /// For a file whose bytes are not ours, or cannot be compared with ours.
    pub fn note_code_hash(&mut self, here: Option<&str>, claimed: Option<&str>) {
        match (here, claimed) {
            (Some(here), Some(claimed)) if here != claimed => {
                self.note_difference("the code hash that it claims", here, claimed);
            }
            (Some(_), Some(_)) => self.note(
                "the file claims the code hash of this tree; nothing shows that the claim is true",
            ),
            _ => {}
        }
    }

    pub fn verified(&self, summary: &str) -> Outcome {
        self.end(true, "verified", summary)
    }

    pub fn rejected(&self, result: &str, summary: &str) -> Outcome {
        self.end(false, result, summary)
    }

    pub fn another_toolchain(&self, evidence: &str) -> Outcome {
        let summary = format!(
            "{evidence}; that is only the file's claim, and a changed file can make it too, \
             so nothing is verified"
        );
        self.rejected("another toolchain", &summary)
    }

    fn end(&self, success: bool, result: &str, summary: &str) -> Outcome {
        let summary = on_one_line(summary);
        let mut outcome = Outcome::verdict(success, result, &summary);
        let gap = if self.rebuild.is_empty() { "" } else { "\n" };
        outcome.text = format!("{}{gap}{}{}", self.rebuild, self.notes, outcome.text);
        outcome.json["details"] = format!("{}{summary}", self.notes).into();
        if let Some(agree) = self.code_hashes_agree {
            outcome.json["code_hashes_agree"] = agree.into();
        }
        if let Some(signer) = &self.signer {
            outcome.json["signer"] = signer.as_str().into();
        }
        outcome
    }
}

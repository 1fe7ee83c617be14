//! Limits on the time and the memory that one file of rules may cost. The engine has none, and a
//! pattern of 30 bytes can compile to megabytes.

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use super::Reader;
use super::json::Node;
use crate::model::Problem;

const MAX_PATTERN_BYTES: usize = 10 << 20;
/// The engine copies a segment into each strategy that uses it.
const MAX_SEGMENT_BYTES: usize = 16 << 20;

/// Parsing a pattern cannot be given a limit, so each byte of its text is paid for in advance.
const COST_OF_A_BYTE: usize = 1 << 10;
/// To ignore case in a class of characters, the parser may have to visit all of Unicode.
const COST_OF_A_CASELESS_CLASS: usize = 256 << 10;

/// What the parts that have been read cost, in bytes.
#[derive(Default)]
pub(super) struct Spent {
    pub on_patterns: usize,
    on_segments: usize,
}

impl Reader<'_> {
    /// Compiles `pattern` as the engine will, and pays for it. Returns whether it can be used.
    pub(super) fn check_pattern(
        &mut self,
        place: &Node<'_>,
        pattern: &str,
        ignores_case: bool,
    ) -> bool {
        if !self.pay_for_patterns(place, cost_of_parsing(pattern, ignores_case)) {
            return false;
        }
        let bytes_left = MAX_PATTERN_BYTES - self.spent.on_patterns;
        let compiled = Regex::builder()
            .configure(Regex::config().nfa_size_limit(Some(bytes_left)))
            .syntax(syntax::Config::new().case_insensitive(ignores_case))
            .build(pattern);
        match compiled {
            Ok(regex) => self.pay_for_patterns(place, regex.memory_usage()),
            Err(error) if error.size_limit().is_some() => self.pay_for_patterns(place, usize::MAX),
            Err(_) => {
                let fix = "write a regular expression without look-around or back-references";
                let message = "a value does not suit `REGEX`";
                self.findings.mistake(place, Problem::InvalidValue, message, fix);
                false
            }
        }
    }

    /// Returns whether the patterns are still within their budget.
    pub(super) fn pay_for_patterns(&mut self, place: &Node<'_>, bytes: usize) -> bool {
        self.spent.on_patterns = self.spent.on_patterns.saturating_add(bytes);
        let is_within_budget = bytes == 0 || self.spent.on_patterns <= MAX_PATTERN_BYTES;
        if !is_within_budget {
            let message =
                format!("the patterns need more than their {} MiB", MAX_PATTERN_BYTES >> 20);
            let fix =
                "use fewer patterns, `[a-z0-9_]` for `\\w`, or an operator such as `STR_ENDS_WITH`";
            self.findings.mistake(place, Problem::InvalidValue, &message, fix);
        }
        is_within_budget
    }

    pub(super) fn pay_for_segment(&mut self, reference: &Node<'_>, segment: &Node<'_>) {
        self.spent.on_segments = self.spent.on_segments.saturating_add(segment.len);
        if self.spent.on_segments > MAX_SEGMENT_BYTES {
            let limit = MAX_SEGMENT_BYTES >> 20;
            let message = format!("the segments, counted at each use, have more than {limit} MiB");
            let fix = "use smaller segments, or use them in fewer strategies";
            self.findings.mistake(reference, Problem::InvalidValue, &message, fix);
        }
    }
}

fn cost_of_parsing(pattern: &str, ignores_case: bool) -> usize {
    let has_flag_i =
        |group: &str| group.chars().take_while(char::is_ascii_alphabetic).any(|flag| flag == 'i');
    let mut cost = pattern.len().saturating_mul(COST_OF_A_BYTE);
    if ignores_case || pattern.split("(?").skip(1).any(has_flag_i) {
        let class_starts = ["[", "\\p", "\\P", "&&", "--", "~~"];
        let classes: usize = class_starts.map(|start| pattern.matches(start).count()).iter().sum();
        cost = cost.saturating_add(classes.saturating_mul(COST_OF_A_CASELESS_CLASS));
    }
    cost
}

//! What stock clang does with the coroutines of one file, as its remarks tell.

use std::collections::HashMap;
use std::sync::LazyLock;

use corolith_report::Report;
use regex_lite::Regex;

use super::survey::CallSite;

/// The flag that asks for the remarks.
pub const REMARKS: &str = "-Rpass=coro-split|coro-elide|coro-annotation-elide";

#[derive(Default)]
pub struct Stock {
    /// By symbol. A frame includes those that were elided into it.
    pub sizes: HashMap<String, u64>,
    /// The symbols of the callee and the caller, for each call that does not allocate.
    elided: Vec<[String; 2]>,
}

impl Stock {
    pub fn from_remarks(messages: &str) -> Self {
        static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            // A part or a copy of a function has its symbol, then a dot and more.
            [r"remark: .*Split '(.*)' \(frame_size=(\d+)", r"remark: .*'([^']*)' elided in '([^'.]*)"]
                .map(|pattern| Regex::new(pattern).expect("it is valid"))
        });
        let [splits, elisions] = PATTERNS.each_ref().map(|pattern| pattern.captures_iter(messages));
        Self {
            sizes: splits
                .filter_map(|remark| Some((remark[1].to_owned(), remark[2].parse().ok()?)))
                .collect(),
            elided: elisions.map(|remark| [remark[1].to_owned(), remark[2].to_owned()]).collect(),
        }
    }

    /// Says of each call in the file of `report` whether it allocates with stock clang.
    ///
    /// A remark does not say which call it is about, and the two builds may inline differently. So each goes to
    /// the call of its callee that fits best: one in its caller, and then one that Corolith elides too.
    pub fn judge(&self, sites: &mut [CallSite], report: &Report) {
        let functions = report.outline.functions.iter().map(|one| (&one.symbol, &one.name));
        let names: HashMap<_, _> =
            functions.chain(report.coroutines.iter().map(|one| (&one.symbol, &one.name))).collect();
        let mut allocating = HashMap::<String, Vec<&mut CallSite>>::new();
        for site in sites {
            site.stock_allocates = Some(true);
            allocating.entry(site.call.callee.clone()).or_default().push(site);
        }
        for [callee, caller] in &self.elided {
            let Some(sites) = names.get(callee).and_then(|&name| allocating.get_mut(name)) else { continue };
            let caller = names.get(caller);
            let is_in_caller =
                |site: &CallSite| caller.is_none_or(|&name| site.callers().any(|own| own == name));
            let fitting = sites.iter().enumerate().filter(|(_, site)| is_in_caller(site));
            if let Some((index, _)) = fitting.min_by_key(|(_, site)| site.allocates()) {
                sites.remove(index).stock_allocates = Some(false);
            }
        }
    }
}

//! Follows the calls that one file could not judge alone, into the reports of the other files.

use std::collections::{HashMap, HashSet};

use corolith_report::{Allocates, Call, Coroutine, Function, Linkage, Location, OpaqueCall, Outcome};
use serde::{Deserialize, Serialize};

use super::survey::{CallSite, FileReport};

const IN_ANOTHER_FILE: &str = "its body is in another file, and the compiler does not see it here";
const NOT_FOLLOWED: &str = "calls are followed only for a switch coroutine that can be elided";

/// A place where a frame may be allocated without a listed call.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BlindSpot {
    /// The functions that it concerns, by name.
    pub functions: Vec<String>,
    /// The one of them that holds the call, if it is a call.
    pub caller: Option<String>,
    pub message: String,
    pub location: Option<Location>,
    pub input: String,
}

/// What a call of a function does about a frame.
#[derive(Clone, Copy)]
enum Callee<'a> {
    Frameless,
    Allocating(&'a Coroutine),
    /// It is a coroutine, and this is why no more is known.
    Unfollowed(&'a str),
}

/// What all the files define.
#[derive(Default)]
pub struct Definitions<'a> {
    /// The functions that other files can call, by symbol.
    shared: HashMap<&'a str, Callee<'a>>,
    /// The classes that coroutines return.
    result_classes: HashSet<&'a str>,
    /// By signature, the name of a coroutine whose address is taken.
    pointed_to: HashMap<&'a str, &'a str>,
}

impl<'a> Definitions<'a> {
    pub fn of(files: impl IntoIterator<Item = &'a FileReport>) -> Self {
        let files = Vec::from_iter(files);
        let mut definitions = Self::default();
        files.iter().for_each(|file| definitions.add(file));
        let pointed_to = files.iter().flat_map(|file| definitions.coroutines_pointed_to(file));
        definitions.pointed_to = pointed_to.map(|function| (&*function.signature, &*function.name)).collect();
        definitions
    }

    fn add(&mut self, file: &'a FileReport) {
        let report = &file.report;
        let functions = report.outline.functions.iter();
        for Function { symbol, .. } in
            functions.filter(|one| matches!(one.linkage, Linkage::Global | Linkage::Inline))
        {
            // The programs of one build may each have their own definition. One that allocates counts.
            let known = self.shared.entry(symbol).or_insert(Callee::Frameless);
            if let Callee::Frameless = known {
                *known = coroutine_in(file, symbol).unwrap_or(Callee::Frameless);
            }
        }
        self.result_classes.extend(report.coroutines.iter().filter_map(|one| one.result_class.as_deref()));
    }

    /// The calls in `file` of the coroutines of other files. Each allocates.
    pub fn calls(&self, file: &'a FileReport) -> Vec<CallSite> {
        let site = |call: &OpaqueCall| {
            let Callee::Allocating(coroutine) = self.callee(call.symbol.as_ref()?, file)? else {
                return None;
            };
            let call = Call {
                callee: coroutine.name.clone(),
                caller: call.caller.clone(),
                location: call.location.clone(),
                outcome: Outcome::Allocated,
                reason: Some(IN_ANOTHER_FILE.into()),
                inlined_from: call.inlined_from.clone(),
                not_fused: None,
                notes: Vec::new(),
                advice: None,
            };
            Some(CallSite::new(call, &file.input, coroutine.location.clone()))
        };
        file.report.outline.opaque_calls.iter().filter_map(site).collect()
    }

    /// The names of the functions that `file` calls and that no file defines.
    pub fn undefined(&self, file: &'a FileReport) -> impl Iterator<Item = &'a str> {
        let calls = file.report.outline.opaque_calls.iter();
        let named = calls.filter_map(|call| call.symbol.as_deref().zip(call.callee.as_deref()));
        named.filter(move |(symbol, _)| self.callee(symbol, file).is_none()).map(|(_, name)| name)
    }

    pub fn blind_spots(&self, file: &'a FileReport) -> Vec<BlindSpot> {
        let FileReport { input, report, .. } = file;
        let of_calls = report.outline.opaque_calls.iter().filter_map(|call| {
            let message = self.doubt(call, file)?;
            let functions =
                call.callee.iter().chain([&call.caller]).chain(&call.inlined_from).cloned().collect();
            Some(BlindSpot {
                functions,
                caller: Some(call.caller.clone()),
                message,
                location: call.location.clone(),
                input: input.clone(),
            })
        });
        let of_addresses = self.coroutines_pointed_to(file).map(|Function { name, .. }| BlindSpot {
            functions: vec![name.clone()],
            caller: None,
            message: format!(
                "the address of '{name}' is taken, and a call through a pointer allocates its frame"
            ),
            location: None,
            input: input.clone(),
        });
        of_calls.chain(of_addresses).collect()
    }

    /// The calls of ordinary functions that may return a coroutine, each with the function's name.
    pub fn calls_of_factories(
        &self,
        file: &'a FileReport,
    ) -> impl Iterator<Item = (&'a String, &'a OpaqueCall)> {
        file.report.outline.opaque_calls.iter().filter(|call| self.may_return_coroutine(call)).filter_map(
            move |call| {
                let is_ordinary = matches!(self.callee(call.symbol.as_ref()?, file)?, Callee::Frameless);
                is_ordinary.then_some((call.callee.as_ref()?, call))
            },
        )
    }

    fn may_return_coroutine(&self, call: &OpaqueCall) -> bool {
        call.may_be_coroutine
            || call.result_class.as_deref().is_some_and(|class| self.result_classes.contains(class))
    }

    /// Why it is not known whether `call` allocates a frame.
    fn doubt(&self, call: &OpaqueCall, file: &'a FileReport) -> Option<String> {
        let caller = &call.caller;
        let is_suspect = self.may_return_coroutine(call);
        let Some((symbol, callee)) = call.symbol.as_ref().zip(call.callee.as_ref()) else {
            let target = match self.pointed_to.get(&*call.signature) {
                Some(name) => format!("the coroutine '{name}'"),
                None => is_suspect.then(|| "a coroutine".to_owned())?,
            };
            return Some(format!("'{caller}' calls through a pointer, which may lead to {target}"));
        };
        match self.callee(symbol, file) {
            Some(Callee::Unfollowed(reason)) => Some(format!(
                "it is not known whether '{callee}' allocates its frame in '{caller}': {reason}"
            )),
            None if is_suspect => Some(format!(
                "'{caller}' calls '{callee}', which may be a coroutine, and no input has its body; \
                 add the file that defines it"
            )),
            _ => None,
        }
    }

    fn coroutines_pointed_to(&self, file: &'a FileReport) -> impl Iterator<Item = &'a Function> {
        file.report.outline.functions.iter().filter(move |function| {
            function.is_address_taken
                && matches!(
                    self.callee(&function.symbol, file),
                    Some(Callee::Allocating(_) | Callee::Unfollowed(_))
                )
        })
    }

    /// What `symbol` stands for in the file of `own`, or `None` if it has no definition.
    fn callee(&self, symbol: &str, own: &'a FileReport) -> Option<Callee<'a>> {
        let local = || own.has_local(symbol).then_some(Callee::Frameless);
        coroutine_in(own, symbol).or_else(local).or_else(|| self.shared.get(symbol).copied())
    }
}

pub fn is_across_files(site: &CallSite) -> bool {
    site.call.reason.as_deref() == Some(IN_ANOTHER_FILE)
}

fn coroutine_in<'a>(file: &'a FileReport, symbol: &str) -> Option<Callee<'a>> {
    if let Some(skipped) = file.skipped(symbol) {
        return Some(Callee::Unfollowed(&skipped.reason));
    }
    let coroutine = file.coroutine(symbol)?;
    Some(match coroutine.allocates {
        Allocates::UnlessElided => Callee::Allocating(coroutine),
        Allocates::Never => Callee::Frameless,
        Allocates::Unknown => Callee::Unfollowed(NOT_FOLLOWED),
    })
}

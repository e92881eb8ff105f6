//! The C API's results: a report in the layouts of `include/corolith.h`, and its accessors.

use crate::c_strings::Strings;
use corolith_lower::Failure;
use corolith_lower::report::{Coroutine, Diagnostic, Location, Report, Slot};
use serde::Serialize;
use std::ffi::c_char;

type Text = *const c_char;

/// `corolith_location`.
#[repr(C)]
struct LocationView {
    file: Text,
    line: u32,
    column: u32,
}

/// `corolith_coroutine`.
#[repr(C)]
struct CoroutineView {
    symbol: Text,
    name: Text,
    abi: Text,
    size: u64,
    align: u64,
    suspend_count: usize,
    slot_count: usize,
    location: LocationView,
}

/// `corolith_slot`.
#[repr(C)]
struct SlotView {
    offset: u64,
    size: u64,
    kind: Text,
    name: Text,
    type_name: Text,
    reason: Text,
    location: LocationView,
}

/// `corolith_diagnostic`.
#[repr(C)]
struct DiagnosticView {
    severity: Text,
    message: Text,
    location: LocationView,
}

/// Makes views, and owns the text that they point to.
#[derive(Default)]
struct Viewer(Strings);

impl Viewer {
    /// A variant's name, as the JSON spells it.
    fn variant(&mut self, variant: impl Serialize) -> Text {
        self.0.keep_or_null(serde_json::json!(variant).as_str())
    }

    fn location(&mut self, location: &Option<Location>) -> LocationView {
        match location {
            Some(Location { file, line, column }) => {
                LocationView { file: self.0.keep(file), line: *line, column: *column }
            }
            None => LocationView { file: std::ptr::null(), line: 0, column: 0 },
        }
    }

    fn coroutine(&mut self, coroutine: &Coroutine) -> (CoroutineView, Vec<SlotView>) {
        let view = CoroutineView {
            symbol: self.0.keep(&coroutine.symbol),
            name: self.0.keep(&coroutine.name),
            abi: self.variant(coroutine.abi),
            size: coroutine.size,
            align: coroutine.align,
            suspend_count: coroutine.suspends.len(),
            slot_count: coroutine.slots.len(),
            location: self.location(&coroutine.location),
        };
        (view, coroutine.slots.iter().map(|slot| self.slot(slot)).collect())
    }

    fn slot(&mut self, slot: &Slot) -> SlotView {
        SlotView {
            offset: slot.offset,
            size: slot.size,
            kind: self.variant(slot.kind),
            name: self.0.keep_or_null(slot.name.as_deref()),
            type_name: self.0.keep_or_null(slot.type_name.as_deref()),
            reason: self.0.keep(&slot.reason),
            location: self.location(&slot.location),
        }
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) -> DiagnosticView {
        DiagnosticView {
            severity: self.variant(diagnostic.severity),
            message: self.0.keep(&diagnostic.message),
            location: self.location(&diagnostic.location),
        }
    }
}

/// `corolith_result`.
pub struct ResultHandle {
    succeeded: bool,
    /// With a NUL after it, so that text is a C string.
    output: Option<Vec<u8>>,
    coroutines: Vec<(CoroutineView, Vec<SlotView>)>,
    diagnostics: Vec<DiagnosticView>,
    json: Text,
    _viewer: Viewer,
}

impl ResultHandle {
    pub fn succeeded(report: Report, mut output: Option<Vec<u8>>) -> Box<ResultHandle> {
        output.iter_mut().for_each(|bytes| bytes.push(0));
        ResultHandle::new(true, &report, output)
    }

    pub fn failed(Failure { diagnostics }: Failure) -> Box<ResultHandle> {
        ResultHandle::new(false, &Report { diagnostics, ..Report::default() }, None)
    }

    fn new(succeeded: bool, report: &Report, output: Option<Vec<u8>>) -> Box<ResultHandle> {
        let mut viewer = Viewer::default();
        Box::new(ResultHandle {
            succeeded,
            output,
            coroutines: report.coroutines.iter().map(|coroutine| viewer.coroutine(coroutine)).collect(),
            diagnostics: report.diagnostics.iter().map(|diagnostic| viewer.diagnostic(diagnostic)).collect(),
            json: viewer.0.keep(&serde_json::to_string(report).expect("a report is plain data")),
            _viewer: viewer,
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn corolith_result_succeeded(result: &ResultHandle) -> bool {
    result.succeeded
}

#[unsafe(no_mangle)]
unsafe extern "C" fn corolith_result_output(result: &ResultHandle, size: *mut usize) -> *const u8 {
    if !size.is_null() {
        // SAFETY: the header asks for null or a place to write to.
        unsafe { size.write(result.output.as_ref().map_or(0, |bytes| bytes.len() - 1)) };
    }
    result.output.as_ref().map_or(std::ptr::null(), Vec::as_ptr)
}

#[unsafe(no_mangle)]
extern "C" fn corolith_result_json(result: &ResultHandle) -> Text {
    result.json
}

#[unsafe(no_mangle)]
extern "C" fn corolith_result_coroutine_count(result: &ResultHandle) -> usize {
    result.coroutines.len()
}

#[unsafe(no_mangle)]
extern "C" fn corolith_result_coroutine(result: &ResultHandle, index: usize) -> Option<&CoroutineView> {
    result.coroutines.get(index).map(|(view, _)| view)
}

#[unsafe(no_mangle)]
extern "C" fn corolith_result_slot(
    result: &ResultHandle,
    coroutine: usize,
    index: usize,
) -> Option<&SlotView> {
    result.coroutines.get(coroutine).and_then(|(_, slots)| slots.get(index))
}

#[unsafe(no_mangle)]
extern "C" fn corolith_result_diagnostic_count(result: &ResultHandle) -> usize {
    result.diagnostics.len()
}

#[unsafe(no_mangle)]
extern "C" fn corolith_result_diagnostic(result: &ResultHandle, index: usize) -> Option<&DiagnosticView> {
    result.diagnostics.get(index)
}

#[unsafe(no_mangle)]
extern "C" fn corolith_result_dispose(result: Option<Box<ResultHandle>>) {
    drop(result);
}

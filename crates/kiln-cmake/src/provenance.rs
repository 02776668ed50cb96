//! Recording where each variable's value came from, for `kiln why`.

use kiln_base::{ByteSlice, Str};
use kiln_cmake_base::Trace;
use kiln_cmake_lang::{Interpreter, Name, Offer};
use kiln_cmake_record::{Origin, Place, Record, Setting, Variable};

/// Builds this run's record on top of the last one's, since a cache entry outlives the run that set it.
#[derive(Default)]
pub(crate) struct Recorder {
    record: Record,
    file_indices: kiln_base::HashMap<Str, u32>,
}

impl Recorder {
    pub(crate) fn continuing(binary_dir: &[u8]) -> Recorder {
        let mut record = Record::read(binary_dir).unwrap_or_default();
        record.variables.values_mut().for_each(|it| *it = Variable { cached: it.cached.take(), ..Variable::default() });
        Recorder { file_indices: record.files.iter().map(|file| file.as_str().into()).zip(0..).collect(), record }
    }

    fn place(&mut self, trace: &Trace) -> Place {
        let mut index = |file: &Str| {
            *self.file_indices.entry(file.clone()).or_insert_with(|| {
                self.record.files.push(file.to_string());
                self.record.files.len() as u32 - 1
            })
        };
        trace.sites().map(|site| (index(&site.source.path), site.line)).collect()
    }

    fn variable(&mut self, name: &[u8]) -> &mut Variable {
        self.record.variables.entry(name.to_str_lossy().into()).or_default()
    }

    pub(crate) fn set(&mut self, name: &[u8], value: &Str, origin: Origin) {
        let (variable, value) = (self.variable(name), value.to_string());
        variable.lost.extend(variable.cached.take().filter(|earlier| earlier.value != value));
        variable.cached = Some(Setting { value, origin });
    }

    /// Whether a `-C` script gave the entry the value that it has.
    pub(crate) fn was_preloaded(&self, name: &[u8]) -> bool {
        let setting = self.record.variables.get(&*name.to_str_lossy()).and_then(|variable| variable.cached.as_ref());
        setting.is_some_and(|setting| matches!(setting.origin, Origin::Preload(_)))
    }

    pub(crate) fn add_offers(&mut self, offers: &[Offer], origin: fn(Place) -> Origin) {
        for offer in offers {
            let origin = origin(self.place(&offer.trace));
            if offer.was_taken {
                self.set(offer.name.text(), &offer.value, origin);
            } else {
                self.variable(offer.name.text()).lost.push(Setting { value: offer.value.to_string(), origin });
            }
        }
    }

    pub(crate) fn finish(mut self, interp: &mut Interpreter) -> std::io::Result<()> {
        let journal = interp.journal.take().unwrap_or_default();
        self.add_offers(&journal.offers, Origin::Script);
        for (name, traces) in &journal.settings {
            if let Some(value) = interp.variables.get(*name) {
                self.variable(name.text()).normal =
                    Some((value.to_string(), traces.iter().map(|it| self.place(it)).collect()));
            }
        }
        self.record.variables.retain(|name, variable| {
            let value = interp.cache.entry(Name::new(name.as_bytes())).map(|entry| &entry.value);
            variable.cached.take_if(|setting| value.is_none_or(|value| setting.value != value.to_str_lossy()));
            variable.lost.dedup();
            value.is_some() || variable.normal.is_some()
        });
        self.record.write(&interp.directories[0].binary_dir)
    }
}

//! Adds code that looks like a defence, or like a fault, but has nothing to do with the fixture's.

use fastrand::Rng;
use syn::{ImplItem, Item};

use crate::case::Case;
use crate::names::fresh;
use crate::source::range;
use crate::stores;

const STATEMENTS: [&str; 4] = [
    "let _@ = std::time::Instant::now() + std::time::Duration::from_secs(600);",
    "let _@ = std::time::Instant::now().elapsed();",
    "let mut @ = std::collections::HashMap::new(); @.insert(3u8, 4u8); @.remove(&3); @.clear();",
    "let mut @ = std::collections::VecDeque::from([3u8]); if !@.is_empty() { @.pop_back(); }",
];

const TIMED_WAIT: &str = "pub async fn @(mut keys: tokio::sync::mpsc::Receiver<char>) -> Option<char> {
    tokio::time::timeout(std::time::Duration::from_secs(45), keys.recv()).await.ok()?
}";

pub fn add(case: &mut Case, random: &mut Rng) {
    case.edit(|source, _| {
        let functions = source.tree.items.iter().flat_map(|item| match item {
            Item::Fn(it) => vec![(&it.sig, &*it.block)],
            Item::Impl(it) => {
                let methods = it.items.iter().filter_map(|it| if let ImplItem::Fn(it) = it { Some(it) } else { None });
                methods.map(|it| (&it.sig, &it.block)).collect()
            }
            _ => Vec::new(),
        });
        for (_, body) in functions.filter(|(signature, _)| signature.constness.is_none()) {
            let statement = random.choice(STATEMENTS).unwrap().replace('@', &fresh(random));
            source.insert(range(body).start + 1, format!("\n{statement}\n"));
        }
        source.append(TIMED_WAIT.replace('@', &fresh(random)));
        for store in stores::find(source, "") {
            source.append(namesake(&store.owner.ident.to_string(), &store.name, random));
        }
    });
}

/// A type and a field with a store's names, which hold plain numbers and are swept and emptied.
fn namesake(owner: &str, field: &str, random: &mut Rng) -> String {
    let (module, sweep, empty) = (fresh(random), fresh(random), fresh(random));
    format!(
        "pub mod {module} {{
    pub struct {owner} {{
        {field}: std::collections::HashMap<u64, std::time::Instant>,
    }}

    impl {owner} {{
        pub fn {sweep}(&mut self) {{
            self.{field}.retain(|_, since| since.elapsed().as_secs() < 60);
        }}

        pub fn {empty}(&mut self) {{
            self.{field}.clear();
        }}
    }}
}}"
    )
}

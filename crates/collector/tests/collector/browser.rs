use std::env;
use std::process::Command;

use shader_bench_submission::Compiler;

use crate::support::*;

/// The page as Chromium holds it after loading.
pub fn dom(url: &str) -> String {
    let profile = tempfile::tempdir().unwrap();
    let mut chromium = Command::new(env::var_os("CHROMIUM").unwrap_or_else(|| "chromium".into()));
    chromium
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
        ])
        .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(format!("--timeout={}", PATIENCE.as_millis()));
    // Chromium's sandbox refuses to start as root, who would own the new folder.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    let output = chromium.args(["--dump-dom", url]).output();
    let output = output.expect("this test needs `chromium` on PATH, or its path in CHROMIUM");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn submitted_text_stays_text_and_out_of_the_command() {
    let markup = |place: &str| format!("\"><img src=x><script>{place}</script>'; $(true)");
    let mut sent = submission(1, 1, 0.0);
    sent.adapter.name = markup("adapter");
    sent.adapter.backend = markup("backend");
    sent.adapter.driver = markup("driver");
    sent.cases[0].id = markup("case");
    sent.builds.candidate.builtin = None;
    let [name, version, commit] = ["name", "version", "commit"].map(|place| Some(markup(place)));
    sent.builds.candidate.compiler = Some(Compiler { name, version, commit });
    let collector = Collector::start();
    collector.add(&sent);

    let dom = dom(&collector.url);
    assert!(!dom.contains("<img") && !dom.contains("<script"), "{dom}");
    for place in ["adapter", "backend", "driver", "case", "name", "version", "commit"] {
        let as_text = markup(place).replace('<', "&lt;").replace('>', "&gt;");
        assert!(dom.contains(&as_text), "{place}\n{dom}");
    }
    let command = "bench --profile quick --baseline builtin --candidate CANDIDATE --seed 7";
    assert!(dom.contains(&format!("<code class=\"command\">{command}</code>")), "{dom}");
    let headers = collector.get("/").headers;
    assert!(headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
}

/// What `script` returns, given the collector's page as `page`, at the width of a phone. The page
/// may run no script, so a frame around a copy of it does the work.
fn on_a_phone(collector: &Collector, script: &str) -> String {
    let page = serde_json::to_string(&collector.get("/").body).unwrap().replace('<', "\\u003c");
    let frame = format!(
        "<iframe width=360 height=4000></iframe><script>
        const frame = document.querySelector('iframe');
        frame.srcdoc = {page};
        frame.onload = () => document.body.textContent = ((page) => {{ {script} }})(frame.contentDocument);
        </script>"
    );
    let file = collector.folder.path().join("frame.html");
    std::fs::write(&file, frame).unwrap();
    between(&dom(&format!("file://{}", file.display())), "<body>", "</body>").trim().to_owned()
}

#[test]
fn on_a_phone_each_id_is_whole_and_breaks_only_between_its_parts() {
    let mut sent = submission(1, 3, 0.3);
    sent.cases[0].id = "submission/one-submission/1048583".to_owned();
    sent.cases[1].id = format!("matmul/16777472/{}", ["TILE=1024"; 6].join(","));
    sent.cases[2].id = "W".repeat(80);
    let collector = Collector::start();
    for name in ["A", "B", "C"] {
        sent.adapter.name = name.to_owned();
        collector.add(&sent);
    }
    let script = "
        const range = page.createRange();
        const lines = (node) => (range.selectNodeContents(node), [...range.getClientRects()]);
        const ids = [...page.querySelectorAll('.id')];
        const cut = ids.filter((id) => lines(id).some(({ left, right }) => left < 0 || right > 360));
        const parts = ids.flatMap((id) => [...id.childNodes]).filter((part) => /TILE/.test(part.data));
        const broken = parts.filter((part) => lines(part).length > 1);
        const width = page.documentElement.scrollWidth;
        return `${cut.length} of ${ids.length} cut, ${broken.length} of ${parts.length} broken, ${width} px`;";
    assert_eq!(on_a_phone(&collector, script), "0 of 6 cut, 0 of 12 broken, 360 px");
}

#[test]
fn a_click_opens_the_rest_of_each_list() {
    let collector = Collector::start();
    for seed in 0..5 {
        let mut sent = submission(seed, 6, if seed == 0 { 0.3 } else { 0.0 });
        sent.adapter.driver_info = seed.to_string();
        collector.add(&sent);
    }
    let script = "
        const lists = [['.findings', 'li'], ['thead', 'small'], ['td', 'div']];
        return lists.map(([place, item]) => {
            const list = page.querySelector(place), more = list.querySelector('summary');
            const shown = () => [...list.querySelectorAll(item)].filter((one) => one.checkVisibility()).length;
            const before = shown();
            more.click();
            return `${more.textContent}: ${shown() - before}`;
        }).join('; ');";
    assert_eq!(
        on_a_phone(&collector, script),
        "and 3 more: 3; 2 more drivers: 2; 2 more drivers: 2"
    );
}

//! Any text, made safe for an XML report.

/// XML 1.0 has no way to write most control characters, not even as references.
fn is_allowed(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

/// For an element's content or a double-quoted attribute.
pub fn escape(text: &str) -> String {
    let text: String = text.chars().filter(|&character| is_allowed(character)).collect();
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub fn cdata(text: &str) -> String {
    let text: String = text.chars().filter(|&character| is_allowed(character)).collect();
    format!("<![CDATA[{}]]>", text.replace("]]>", "]]]]><![CDATA[>"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_its_container() {
        assert_eq!(escape("<a b=\"&\">\0"), "&lt;a b=&quot;&amp;&quot;&gt;");
        assert_eq!(cdata("]]\x1b>"), "<![CDATA[]]]]><![CDATA[>]]>");
    }
}

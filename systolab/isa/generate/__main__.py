"""`make generate`: rewrites the generated files that are out of date."""

from systolab.isa.generate import ROOT, generate

for path, text in generate().items():
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
        print(f"wrote {path.relative_to(ROOT)}")

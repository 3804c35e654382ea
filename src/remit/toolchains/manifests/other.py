"""The manifests of the other ecosystems, in which any edit may change what gets installed."""

from remit.toolchains.manifests.reading import Reader, whole_text

READERS: dict[str, Reader] = {
    r"mix\.(?:exs|lock)|pubspec\.(?:yaml|lock)|Podfile(?:\.lock)?|Package\.(?:swift|resolved)|flake\.lock": whole_text,
    r"[^/]+\.[cf]sproj|packages\.lock\.json|Directory\.Packages\.props": whole_text,
    r"conanfile\.(?:txt|py)|vcpkg\.json": whole_text,
}

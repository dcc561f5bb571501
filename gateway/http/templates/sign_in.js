// A browser never sends an address's fragment, so it is added here to the way back.
const field = document.querySelector("[name=after]");
const link = document.querySelector("a");
if (field && !field.value.includes("#")) field.value += location.hash;
if (link && !link.search.includes("%23")) link.search += encodeURIComponent(location.hash);
if (link?.hasAttribute("data-follow")) location.replace(link.href);

"""Small things to do with people's words."""

import re
import unicodedata

from prompts.styles import AS_IN_PERSIAN

NAME_LENGTH = 50  # of a file's, so that it fits 255 bytes in any script
_STYLING = re.compile("[\ufe00-\ufe0f\u20e3]")  # unseen marks that follow an emoji
_NEVER_MIND = {
    *("never mind", "never mind thanks", "no thanks", "cancel", "算了", "不用了", "取消", "やめる", "キャンセル"),
    *("отмена", "не надо", "cancelar", "no gracias", "deixa pra lá", "لغو", "بیخیال"),
}
_QUIT = {"q", "quit", "退出", "終了", "выход", "salir", "sair", "خروج"}
_TRY_AGAIN = re.compile(
    r".{0,12}(\btry( it| that)? again|\bretry|[再重][试試]|再[来來]一[次遍]|もう一度|再試行"
    r"|ещ[её] раз|otra vez|de nuevo|de novo|دوباره).{0,8}|again"
)
_NUMBERS = (
    "1|1st|one|first|一|перв\\w+|primei?r[oa]|اولی?",
    "2|2nd|two|second|二|втор\\w+|segund[oa]|دومی?",
    "3|3rd|three|third|三|трет\\w+|tercei?r[oa]|سومی?",
    "4|4th|four|fourth|四|четв[её]рт\\w+|[cq]uart[oa]|چهارمی?",
)
_CHOOSING = r"(?:i like |i want |i prefer |paint |我?就?(?:要|选|選|喜欢|喜歡|画|畫))?"
_BEFORE_A_NUMBER = rf"(?:{_CHOOSING}(?:the |number |sketch |no\.? ?|#|第 ?|el |la |[oa] |номер ))?"
_AFTER_A_NUMBER = r"(?: one| ?[个号张個號張]|番目?|枚目)?(?:,? please|吧|不错|不錯)?"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def plain(words: str) -> str:
    """A short answer, as it is compared with the words that have a meaning of their own."""
    return words.casefold().translate(AS_IN_PERSIAN).strip(' .!~。！～"“”✅¡«»「」')


def with_plain_digits(words: str) -> str:
    """Chinese and Persian keyboards have digits of their own."""
    return re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", words))


def says_quit(words: str) -> bool:
    return plain(words) in _QUIT


def says_off(words: str) -> bool:
    return words.strip() in ("off", "Off", "OFF", "关闭", "關閉", "オフ")


def says_never_mind(words: str) -> bool:
    return plain(words).replace(",", "") in _NEVER_MIND or says_quit(words)


def says_try_again(words: str) -> bool:
    return bool(_TRY_AGAIN.fullmatch(plain(words)))


def number_in(words: str) -> int | None:
    """Of words that only pick from a short list, such as "2" or "the second one"."""
    typed = with_plain_digits(words).casefold().strip(" .!)。")
    picks = (rf"{_BEFORE_A_NUMBER}(?:{names}){_AFTER_A_NUMBER}" for names in _NUMBERS)
    return next((number for number, pick in enumerate(picks, 1) if re.fullmatch(pick, typed)), None)


def as_file_name(words: str) -> str:
    """With no suffix. Marks count as letters, since Hindi and Thai write their vowels with them."""
    letters = "".join(each if unicodedata.category(each)[0] in "LNM" else " " for each in _STYLING.sub("", words))
    return "-".join(letters.split())[:NAME_LENGTH].rstrip("-") or "inkbot"

"""The languages written in Arabic script, told apart by their function words and affixes.

A model of character n-grams learns which code points modern keyboards give for yeh and kaf. Scribes and transcribers
mix those freely, so here every word is compared in a spelling that has no such variants.
"""

import math
import re
from collections import Counter
from functools import cache, lru_cache

from churro_ds.curation.language.names import UNKNOWN_LANGUAGE

_FUNCTION_WORDS = {
    "ara": "في من على الى عن ان ما لا لم لن لما اذا اذ ثم قد لقد هو هي هم هذا هذه ذلك تلك الذي التي الذين كان "
    "كانت يكون تكون ليس قال قالت يقول قوله له لها لهم لنا به بها بهم فيه فيها منه منها منهم عنه عنها "
    "عليها عليهم اليه اليها انه انها انما لان لانه كل مع عند حتى بين غير كما بما مما فيما ايضا او اي الا "
    "اما بعد قبل حدثنا اخبرنا",
    "fas": "از در به با بر كه كي را اين آن است نيست هست بود بودند باشد باشند شد شده شود شوند كرد كرده كردند كند "
    "كنند كردن گفت گفتند گويد آمد آمده رفت داد داده دهد دارد داشت نمود نموده فرمود گشت گرديد رسيد بايد "
    "خود خويش او ايشان وي من تو ما شما مرا ترا اورا آنرا آنكه آنچه چون چنين چنان چه تا هر هم همه اگر نيز "
    "پس پيش براي اندر بدين بدان درين ازين ازان دران برين آنجا يك يكي دو مي همي ها هاي ديگر هيچ اما يا بعد "
    "زير ز",
    "tur": "بو شو اول بر ايله برله ايچون اوزره اوزرينه ايچنده ايچره دخي داخي ديو كبي كيبي صكره كيم كه هر هم چون "
    "اگر اما يا بعد ايدي ايسه ايكن ايمش دگل يوق يوقدر وار واردر چوق ايكي اوچ درت نه نيچه نجه نسنه كمسنه "
    "كشي سن بز سني بكا سكا اكا اني انك انلر اندن انده بونك بوني بونده بوندن بونلر بويله شويله اويله كندي "
    "كندو ينه كنه گرك دك قدر ديدي ديدم ديمك ديرلر در دن ده نك لر",
    "chg": "بو اول بر بير بيله بيرله بيلان اوچون كيم ايردي ايركان ايرور ايماس تورور دورور ديب تيب ديدي نينگ ني "
    "غه لار انينگ الار ينه هم هر يوق",
    "urd": "كا كي كے كو سے نے ميں پر تك ہے ہيں تها تهي تهے ہو ہوا ہوئي ہوتا ہوگا اور يہ وہ اس ان جو جس كہ نہيں "
    "بهي تو كيا كر گيا اپنے اپني ايك كوئي كسي كچه ليے ساته يا ہر",
    "msa": "يڠ دان ايت اين دڠن دالم دري درڤد ڤد كڤد اكن تياد تيدق اد اداله ايا اياله مك ڤون جوا جوك لاڬي سڬل "
    "سكلين اورڠ اتو اتس اوليه باڬي سڤرت كارن جك جكلو سوده تله هندق مريك كيت كامي اكو سوات ساتو سبڬي ستله "
    "اونتوق",
    "pus": "د په له ته چې او دا دې هغه يې كې سره څخه لپاره دى ده وي شي شو نه هر يو يا هم خپل",
    "kur": "له به بۆ كه ئەو ئەم هەر هەموو نييە يان خۆي لەگەڵ",
    "uig": "ۋە بۇ شۇ ئۇ بىر بىلەن ئۈچۈن ھەر ھەممە ياكى ئەمەس",
}
# Stems and affixes, in the folded spelling.
_AFFIXES = {
    "fas": r"ن?می.{2,}[دم]|.{3,}(?:را|ست|های)",
    "tur": r"(?:اول(?:ان|وب|ور|دی|دق|دغ|دیغ|دوغ|ه|سون|سه|م[قشغازد]|ن)|ای(?:د[ورنه]|ت[مدس]|ل[مدیر])|قیل[دمو]).*"
    r"|.{2,}(?:لر(?:ی|ه|ك|ین|ینه|ینی|ده|دن|در|نه|نده)?|ندن|ینك|سنه|سنده|سنی|[مل]شدر|[دم][قك]ده|مسی)",
    "chg": r"(?:بول(?:ور|دی|وب|غ|سه|سا|ما)|قیلیب).*|.{2,}(?:لار(?:ی|نی|غه|دین)?|نینك|[یر]دین|غان|غای)",
}
# Names and titles keep the Arabic article in every language, so it counts for less than a function word.
_ARTICLE = re.compile("[وفبك]?ال(?!له$|دین$)..+|لل..+")
_ARTICLE_WEIGHT = 0.4
# Letters that one language added to the alphabet.
_OWN_LETTERS = {"urd": "ٹڈڑ", "msa": "ڠڽݢڬ", "pus": "ټډړږښڼځڅۍ", "kur": "ڕڵێ", "uig": "ۇۈۋ"}

# Scribes left out the added dots and strokes of Persian letters, and the signs on alef. Maghribi dots differ too.
_VARIANTS = {
    "ی": "يىئېے",
    "ك": "کگڭڪګݣݢڬ",
    "ه": "ةۀہۂۃھە",
    "ا": "آأإٱ",
    "و": "ؤ",
    "ب": "پ",
    "ج": "چ",
    "ز": "ژ",
    "ف": "ڡڢڤ",
    "ق": "ٯڧ",
    "ن": "ں",
    "د": "ذ",
}
_FOLD = str.maketrans({variant: letter for letter, variants in _VARIANTS.items() for variant in variants})
_IGNORED = re.compile("[\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u200c-\u200f]")
_WORD = re.compile(r"[^\W\d_]+")

# The other languages quote Arabic at length, and Turkish quotes Persian. The reverse is rare.
# The last four are seldom met, and must not win on the short words that they share with the others.
_WEIGHTS = {"ara": 0.6, "fas": 0.9, "urd": 0.85, "pus": 0.8, "kur": 0.8, "uig": 0.8}
# Puts a lead of about two standard deviations between two counts at the lead that makes a choice sure.
_SCALE = 3.0
# A text in any of the languages has several times this share of known words.
_LEAST_SHARE = 0.05


def score_words(text: str) -> dict[str, float]:
    """Score each language by its words in the text. `und` ties with the best when the text has too few of any."""
    words = Counter(_WORD.findall(_IGNORED.sub("", text)))
    hits = dict.fromkeys(_FUNCTION_WORDS, 0.0)
    for word, count in words.items():
        weight = count**0.7  # one word often repeated says less than as many different words
        languages = _languages_of(word)
        for language in languages:
            hits[language] += weight
        if not languages and _ARTICLE.fullmatch(word.translate(_FOLD)):
            hits["ara"] += _ARTICLE_WEIGHT * weight
    scores = {language: _SCALE * math.sqrt(_WEIGHTS.get(language, 1) * count) for language, count in hits.items()}
    if max(hits.values()) <= _LEAST_SHARE * words.total():
        scores[UNKNOWN_LANGUAGE] = max(scores.values())
    return scores


@lru_cache(maxsize=50_000)
def _languages_of(word: str) -> list[str]:
    if owners := [language for language, letters in _OWN_LETTERS.items() if not set(letters).isdisjoint(word)]:
        return owners
    folded, listed = word.translate(_FOLD), _listed_words()
    if folded in listed:
        return listed[folded]
    # "And" is written as part of the next word, and so is Arabic's "then".
    if folded[0] in "وف" and len(folded) > 2 and folded[1:] in listed:
        return [language for language in listed[folded[1:]] if folded[0] == "و" or language == "ara"]
    return [language for language, pattern in _AFFIXES.items() if re.fullmatch(pattern, folded)]


@cache
def _listed_words() -> dict[str, list[str]]:
    listed: dict[str, list[str]] = {}
    for language, words in _FUNCTION_WORDS.items():
        for word in set(_IGNORED.sub("", words).translate(_FOLD).split()):
            listed.setdefault(word, []).append(language)
    return listed

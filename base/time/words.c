#include "base/time/words.h"

#include "base/ascii.h"
#include "base/utf8.h"

enum { WORD_MAX = 32 };

const char *const english_months[12] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
const char *const english_weekdays[7] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                         "Thursday", "Friday", "Saturday"};

/* English, German, French, Spanish, Portuguese, Italian, Dutch, the Scandinavian languages, Polish,
 * Turkish, Russian and Chinese. No word names two months. */
static const char *const month_words[12] = {
    " jan january januar jän jänner janv janvier ene enero janeiro gen gennaio januari sty styczeń "
    "stycznia oca ocak янв январь января 一月 ",
    " feb february februar fév févr fevr février fevrier febrero fev fevereiro febbraio februari "
    "lut "
    "luty lutego şub şubat фев февр февраль февраля 二月 ",
    " mar march mär mrz märz maerz mars marzo março mrt maart marts marzec marca mart мар март "
    "марта 三月 ",
    " apr april avr avril abr abril aprile kwi kwiecień kwietnia nis nisan апр апрель апреля 四月 ",
    " may mai mayo maio mag maggio mei maj maja mayis май мая 五月 ",
    " jun june juni juin junio junho giu giugno cze czerwiec czerwca haz haziran июн июнь июня "
    "六月 ",
    " jul july juli juil juill juillet julio julho lug luglio lip lipiec lipca tem temmuz июл июль "
    "июля 七月 ",
    " aug august aoû août aout ago agosto augustus augusti sie sierpień sierpnia ağu ağustos авг "
    "август августа 八月 ",
    " sep sept september septembre septiembre setiembre set setembro settembre wrz wrzesień "
    "września eyl eylül сен сент сентябрь сентября 九月 ",
    " oct october okt oktober octobre octubre out outubro ott ottobre paź październik października "
    "eki ekim окт октябрь октября 十月 ",
    " nov november novembre noviembre novembro lis listopad listopada kas kasim ноя нояб ноябрь "
    "ноября 十一月 ",
    " dec december dez dezember déc décembre decembre dic diciembre dezembro dicembre des desember "
    "gru grudzień grudnia ara aralik дек декабрь декабря 十二月 ",
};

/* For the letters of month_words. Turkish's two kinds of i become the plain one. */
static uint32_t lower_case(uint32_t code)
{
    if ((code >= 'A' && code <= 'Z') || (code >= 0xc0 && code <= 0xde) ||
        (code >= 0x410 && code <= 0x42f))
        return code + 0x20;
    if (code == 0x130 || code == 0x131)
        return 'i';
    return code +
           (code == 0x11e || code == 0x143 || code == 0x15a || code == 0x15e || code == 0x179);
}

static int take_english_abbreviation(slice *in)
{
    static const char names[12][4] = {"jan", "feb", "mar", "apr", "may", "jun",
                                      "jul", "aug", "sep", "oct", "nov", "dec"};
    if (in->len < 4 || ascii_is_letter(in->ptr[3]) || in->ptr[3] >= 0x80)
        return 0;
    const uint32_t word = (get_le32(in->ptr) | 0x202020) & 0xffffff;
    for (int month = 0; month < 12; month++) {
        if (word == get_le32((const uint8_t *)names[month])) {
            *in = slice_after(*in, 3);
            return month + 1;
        }
    }
    return 0;
}

static int take_month_word(slice *in)
{
    uint8_t word[WORD_MAX + UTF8_MAX + 2] = {' '};
    uint8_t *end = word + 1;
    slice rest = *in;
    uint32_t code = 0;
    for (size_t size; end < word + WORD_MAX && (size = utf8_decode(rest, &code));) {
        if (code < 0xc0 && !ascii_is_letter((int)code))
            break;
        end = utf8_put(end, lower_case(code));
        rest = slice_after(rest, size);
    }
    *end = ' ';
    for (int month = 0; month < 12 && end > word + 1; month++) {
        if (strstr(month_words[month], (const char *)word)) {
            *in = rest;
            return month + 1;
        }
    }
    return 0;
}

int take_month_name(slice *in)
{
    slice rest = *in;
    int month;
    if (take_digits(&rest, 2, &month)) {
        if (month < 1 || month > 12 || slice_first(rest) < 0x80 || !take_any_word(&rest, "月 월"))
            return 0;
        *in = rest;
        return month;
    }
    month = take_english_abbreviation(in);
    if (!month)
        month = take_month_word(in);
    if (month)
        take_byte(in, '.');
    return month;
}

bool take_any_word(slice *in, const char *words)
{
    while (*words) {
        size_t len = 0;
        bool same = true;
        for (; words[len] && words[len] != ' '; len++)
            same = same && len < in->len &&
                   ascii_upper(in->ptr[len]) == ascii_upper((uint8_t)words[len]);
        if (same && !(ascii_is_letter(in->ptr[len - 1]) &&
                      ascii_is_letter(slice_first(slice_after(*in, len))))) {
            *in = slice_after(*in, len);
            return true;
        }
        words += len + (words[len] == ' ');
    }
    return false;
}

bool take_weekday_name(slice *in)
{
    return take_any_word(in, "sunday monday tuesday wednesday thursday friday saturday sun mon tue "
                             "tues wed thu thur thurs fri sat 星期日 星期天 星期一 星期二 星期三 "
                             "星期四 星期五 星期六 周日 周一 周二 周三 周四 周五 周六");
}

day_half take_day_half(slice *in)
{
    if (slice_first(*in) < 'A')
        return HALF_NONE;
    /* The usual case, quickly. */
    if (in->len == 2 && (take_caseless(in, "am") || take_caseless(in, "pm")))
        return ascii_upper(in->ptr[-2]) == 'A' ? HALF_AM : HALF_PM;
    if (take_any_word(in, "am a.m. vorm. 上午 午前 오전") || take_caseless(in, "a. m."))
        return HALF_AM;
    if (take_any_word(in, "pm p.m. nachm. 下午 午後 오후") || take_caseless(in, "p. m."))
        return HALF_PM;
    return HALF_NONE;
}

bool take_era(slice *in, bool *before_christ)
{
    if (!take_any_word(in, "bc b.c. bce"))
        return take_any_word(in, "ad a.d. ce");
    *before_christ = true;
    return true;
}

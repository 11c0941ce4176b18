"""What a column's name says about it."""

import re
import unicodedata

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_](no|num|number|code)\.?|(row|sample|user|customer|passenger|patient)id"
    r"|idx|index|row ?(names?|number)|no\.|#|s\.? ?no\.?|serial[ _]no\.?|unnamed: 0(\.\d+)?)"
    r"|.*[a-z\u4e00-\u9fff](Id|ID)|.*(编号|序号|学号|工号|編號|序號)"
)
_LONGEST_NAME = 100


class Names:
    """Words that name one sort of column."""

    def __init__(self, words: str) -> None:
        self.words = frozenset(words.split())
        self._chinese = tuple(word for word in self.words if word[0] >= "\u4e00" and len(word) > 1)

    def __contains__(self, name: str) -> bool:
        """Whether the name is one of them, whole: `Churn?` or `is_churn`, but not `churn rate`."""
        return "".join(word for word in _words(name) if word not in ("is", "has", "flag")) in self.words

    def end(self, name: str) -> bool:
        """Whether the name's last word is one of them: `loan_status`, or `电影类型`."""
        last = ["", *_words(name)][-1]
        return name in self or last in self.words or last.endswith(self._chinese)


def _words(name: str) -> list[str]:
    """Without what stands in brackets, which is a unit or a remark."""
    plain = re.sub(r"[(\[].*", "", unicodedata.normalize("NFKC", name[-_LONGEST_NAME:]))
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", plain).casefold())


# These mean "the answer" wherever they stand, the first ones most surely.
TARGETS = Names("target label labels classlabel 标签 標籤 目标")
ANSWERS = Names(
    "class y outcome species survived survival default defaulted churn churned diagnosis exited attrition "
    "fraud isfraud spam isspam sentiment 类别 類別 类型 類型 分类 分類 种类"
)
# These do so only at either end of a table.
LIKELY_ANSWERS = Names(
    "category type kind variety result response output status grade quality approved admitted passed "
    "purchased subscribed deposit rings price saleprice value medv cost charges tip salary rent sales "
    "revenue profit 结果 等级 品种 价格 房价"
)
# Whole numbers under these are classes, however many there are.
CLASSES = Names(
    "class label category type species code sku zip zipcode postcode placeid storeid productid itemid "
    "类别 類別 类型 類型 分类 标签 代码"
)
DURATIONS = Names("duration elapsed runtime 时长 用时 耗时")
TEXTS = Names(
    "text texts message review comment comments sentence description content body tweet question abstract "
    "headline feedback 评论 内容 文本 正文 句子 短信 描述"
)
PROPER_NAMES = Names(
    "name names fullname title author company address street location 名称 名字 姓名 片名 书名 公司 地址"
)
SUBJECTS = Names(
    "subject subj participant patient person user customer student speaker animal household school site "
    "hospital batch session device 被试 患者 用户 客户 学生"
)
TIMES = Names("year date time timestamp datetime epoch week period 年份 日期 时间")


def name_key(name: str) -> str:
    """What `Sepal Length`, `sepal_length` and `Sepal.Length` have in common."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^#|[\s_.\-]+", "", folded) or folded


def is_named_like_id(name: str) -> bool:
    return len(name) < _LONGEST_NAME and bool(_ID_NAME.fullmatch(name))
